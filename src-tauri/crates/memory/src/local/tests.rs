use std::fs;

use patchbay_api::{ErrorCode, memory::NoteDraft};
use tempfile::TempDir;

use super::{
    index::{Index, Work},
    *,
};

struct Vault {
    home: TempDir,
    folder: Folder,
}

impl Vault {
    fn with(notes: &[(&str, &str)]) -> Self {
        let home = TempDir::new().unwrap();
        fs::create_dir(home.path().join("vault")).unwrap();
        let layout = Layout { root: home.path().join("vault"), is_jan: false };
        let vault = Self { folder: Folder::open(layout, &home.path().join("indexes")), home };
        notes.iter().for_each(|(path, text)| vault.write(path, text));
        vault
    }

    fn path(&self, path: &str) -> PathBuf {
        self.folder.layout.root.join(path)
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    async fn titles(&self, typed: &str) -> Vec<String> {
        let (hits, _) = self.folder.follow().search("vault", &Query::parse(typed).unwrap(), 10).await.unwrap();
        hits.into_iter().map(|found| found.hit.title).collect()
    }
}

#[tokio::test]
async fn queries_find_what_people_mean() {
    let vault = Vault::with(&[
        ("billing.md", "---\ntags: [work/money]\nstatus: done\n---\nWe decided to keep billing on Postgres."),
        ("chat.md", "What did we say about it? Nothing."),
        ("trips/paris.md", "Ada bought a crêpe at the café."),
        ("cpp.md", "Templates in C++ are hard. The schema ledger is not."),
        ("c.md", "Plain C has a ledger schema."),
        ("tokyo.md", "来週東京で会議があります。"),
        ("kyoto.md", "京都的绿茶很好喝。"),
    ]);
    for (typed, titles) in [
        ("what did we decide about billing?", &["billing"][..]),
        ("what did she buy", &["paris"]),
        ("CAFE crepe", &["paris"]),
        ("billin", &["billing"]),
        ("postg", &["billing"]),
        ("postg ", &[]),
        ("c++", &["cpp"]),
        ("???", &[]),
        (r#""ledger schema""#, &["c"]),
        (r#"templates" "#, &["cpp"]),
        ("東京", &["tokyo"]),
        ("会議はいつ？", &["tokyo"]),
        ("绿茶", &["kyoto"]),
        ("茶", &["kyoto"]),
        ("tag:Work", &["billing"]),
        ("tag:money ada", &[]),
        ("folder:trips ada postgres", &["paris"]),
        ("scope:archived", &["billing"]),
    ] {
        assert_eq!(vault.titles(typed).await, titles, "{typed}");
    }
}

#[tokio::test]
async fn a_whole_word_outranks_a_rare_completion() {
    let vault = Vault::with(&[("a.md", "green tea"), ("b.md", "black tea"), ("c.md", "red team"), ("d.md", "coffee")]);
    assert_eq!(vault.titles("tea").await.last().unwrap(), "c");
}

#[tokio::test]
async fn a_match_deep_in_a_long_note_is_shown() {
    let filler = "Nothing to sée here. ".repeat(3000);
    let vault = Vault::with(&[("long.md", &format!("{filler}We decided on Sencha. {filler}"))]);
    let query = Query::parse("who decides about sencha?").unwrap();
    let (hits, _) = vault.folder.follow().search("vault", &query, 10).await.unwrap();
    assert_eq!(hits[0].hit.matches, ["Sencha", "decided"]);
}

#[tokio::test]
async fn each_search_sees_every_change_made_before_it() {
    let vault = Vault::with(&[]);
    for round in 0..10 {
        vault.write(&format!("new{round}/deep/note.md"), format!("first{round}"));
        assert_eq!(vault.titles(&format!("first{round} ")).await, ["note"]);
        vault.write(&format!("new{round}/deep/note.md"), format!("other{round}"));
        assert_eq!(vault.titles(&format!("other{round} ")).await, ["note"]);
    }
    fs::rename(vault.path("new1"), vault.path("moved")).unwrap();
    fs::remove_dir_all(vault.path("new2")).unwrap();
    assert_eq!(vault.titles("folder:moved").await, ["note"]);
    assert_eq!(vault.titles("").await.len(), 9);

    fs::remove_dir_all(vault.path("")).unwrap();
    vault.write("again.md", "back");
    assert_eq!(vault.titles("").await, ["again"]);
    vault.write("later.md", "back");
    assert_eq!(vault.titles("back").await.len(), 2);
}

#[test]
fn only_what_differs_is_indexed_again() {
    let vault = Vault::with(&[("a.md", "one"), ("a b.md", "two"), ("a/c.md", "three"), ("d.md", "four")]);
    let (layout, mut index) = (&vault.folder.layout, Index::open(&vault.home.path().join("own")).unwrap());
    let mut update = |path: &str| {
        let mut work = Work::default();
        index.survey(layout, Path::new(path), &mut work).unwrap();
        index.apply(layout, &work, |_, _| true).unwrap();
        (work.add.len(), work.remove.len())
    };
    assert_eq!([update(""), update(""), update("a")], [(4, 0), (0, 0), (0, 0)]);
    vault.write("a.md", "changed");
    fs::remove_file(vault.path("d.md")).unwrap();
    assert_eq!([update(""), update("")], [(1, 2), (0, 0)]);
}

#[test]
fn a_large_first_build_can_be_searched_batch_by_batch() {
    let batch = format!("---\n{}\n---\nsencha", " ".repeat(2 << 20));
    let vault = Vault::with(&[("a.md", &batch), ("b.md", &batch)]);
    let (layout, mut index) = (&vault.folder.layout, Index::open(&vault.home.path().join("own")).unwrap());
    let (mut work, seen) = (Work::default(), std::cell::RefCell::new(Vec::new()));
    index.survey(layout, Path::new(""), &mut work).unwrap();
    let note_progress = |searcher: Searcher, done| {
        seen.borrow_mut().push((searcher.num_docs(), done));
        true
    };
    index.apply(layout, &work, note_progress).unwrap();
    assert_eq!(seen.take(), [(1, 1), (2, 2)]);
}

#[tokio::test]
async fn an_index_damaged_while_in_use_is_rebuilt() {
    let vault = Vault::with(&[("a.md", "sencha")]);
    let index = index_folder(&vault.home.path().join("indexes"), &vault.folder.layout);
    for _ in 0..2 {
        assert_eq!(vault.titles("sencha").await, ["a"]);
    }
    fs::read_dir(index.join("index")).unwrap().for_each(|file| fs::write(file.unwrap().path(), "").unwrap());
    assert_eq!(vault.titles("sencha").await, ["a"]);
    assert_eq!(vault.titles("sencha").await, ["a"]);
    fs::remove_dir_all(index).unwrap();
    assert_eq!(vault.titles("sencha").await, ["a"]);
}

#[tokio::test]
async fn an_index_that_cannot_be_written_is_reported_and_tried_again() {
    let vault = Vault::with(&[("a.md", "sencha")]);
    fs::write(vault.home.path().join("indexes"), "in the way").unwrap();
    let failed = vault.folder.follow().search("vault", &Query::default(), 10).await;
    assert!(failed.err().unwrap().message.starts_with("Cannot keep an index in "));
    fs::remove_file(vault.home.path().join("indexes")).unwrap();
    assert_eq!(vault.titles("sencha").await, ["a"]);
}

#[tokio::test]
async fn files_are_read_as_people_save_them() {
    let vault =
        Vault::with(&[("bom.md", "\u{feff}---\r\ntags: x\r\n---\r\n# Marked\r\nsencha"), (".obsidian/a.md", "sencha")]);
    vault.write(
        "wide.MD",
        Vec::from_iter("\u{feff}# Wide\nsencha is a green tea".encode_utf16().flat_map(u16::to_le_bytes)),
    );
    vault.write("latin.md", b"caf\xe9");
    assert_eq!(vault.titles("sencha").await, ["Marked", "Wide"]);
    assert_eq!(vault.titles("tag:x").await, ["Marked"]);
    assert_eq!(vault.titles("latin").await, ["latin"]);
    assert!(vault.folder.read("latin").await.unwrap_err().message.contains("not UTF-8"));
}

#[tokio::test]
async fn an_edit_keeps_line_ends_and_never_overwrites_a_newer_version() {
    let vault = Vault::with(&[("dir/a.md", "# Title\r\none\r\n")]);
    let note = vault.folder.read("[[title#part|label]]").await.unwrap();
    let version = note.editable.unwrap().version;
    vault.folder.layout.edit(&note.id, &version, "# Title\ntwo\n").unwrap();
    assert_eq!(vault.folder.layout.edit(&note.id, &version, "three").unwrap_err().code, ErrorCode::Conflict);
    assert_eq!(fs::read_to_string(vault.path("dir/a.md")).unwrap(), "# Title\r\ntwo\r\n");
}

#[tokio::test]
async fn an_edit_keeps_the_encoding() {
    let vault = Vault::with(&[]);
    let forms: [fn(String) -> Vec<u8>; 2] =
        [String::into_bytes, |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect()];
    for save in forms {
        vault.write("a.md", save("\u{feff}thé".into()));
        let note = vault.folder.layout.open(Path::new("a.md")).unwrap();
        vault.folder.layout.edit(&note.id, &note.editable.unwrap().version, "café").unwrap();
        assert_eq!(fs::read(vault.path("a.md")).unwrap(), save("\u{feff}café".into()));
    }
}

#[tokio::test]
async fn a_title_may_hold_the_marks_of_a_link() {
    let vault = Vault::with(&[("a.md", "# Order"), ("b.md", "# Order #12"), ("c.md", "# Order | draft")]);
    for (name, title) in [("Order #12", "Order #12"), ("order | draft", "Order | draft"), ("Order#part", "Order")] {
        assert_eq!(vault.folder.read(name).await.unwrap().title, title);
    }
}

#[tokio::test]
async fn new_and_restored_notes_take_no_others_place() {
    let vault = Vault::with(&[]);
    let layout = &vault.folder.layout;
    let create = |text: &str| {
        layout.create(&NoteDraft { title: "../Tea: a/b".into(), tags: vec![], text: text.into() }).unwrap()
    };
    let first = create("sencha");
    assert_eq!(Path::new(&first), vault.path("Tea a b.md"));
    let trashed = layout.trash(&first).unwrap();
    assert_eq!((vault.titles("sencha").await.len(), vault.titles("scope:trash sencha").await.len()), (0, 1));
    assert_eq!(create("matcha"), first);
    assert_eq!(Path::new(&layout.restore(&trashed).unwrap()), vault.path("Tea a b 2.md"));
    assert_eq!(vault.titles("sencha matcha").await.len(), 2);
}

#[tokio::test]
async fn an_id_cannot_lead_out_of_the_folder() {
    let vault = Vault::with(&[]);
    fs::write(vault.home.path().join("outside.md"), "private").unwrap();
    for id in [vault.path("../outside.md"), vault.home.path().join("outside.md"), vault.path(".trash/../../outside.md")]
    {
        let id = id.to_str().unwrap();
        assert!(vault.folder.read(id).await.unwrap_err().message.contains("has no note"));
        assert!(vault.folder.layout.trash(id).is_err() && vault.folder.layout.restore(id).is_err());
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_linked_note_follows_its_file() {
    use std::os::unix::fs::symlink;
    let vault = Vault::with(&[("own.md", "plain"), ("../far/one.md", "green"), ("../shelf/two.md", "green")]);
    symlink("../far/one.md", vault.path("one.md")).unwrap();
    symlink("../far/later.md", vault.path("later.md")).unwrap();
    assert_eq!(vault.titles("green").await, ["one"]);
    symlink("../shelf", vault.path("shelf")).unwrap();
    symlink("own.md", vault.path("twin.md")).unwrap();
    assert_eq!(vault.titles("green").await.len(), 2);

    for path in ["../far/saved", "../far/later.md", "../shelf/two.md", "own.md"] {
        vault.write(path, "black");
    }
    fs::rename(vault.path("../far/saved"), vault.path("../far/one.md")).unwrap();
    let mut titles = vault.titles("black").await;
    titles.sort();
    assert_eq!(titles, ["later", "one", "own", "twin", "two"]);

    fs::remove_file(vault.path("../far/one.md")).unwrap();
    assert_eq!(vault.titles("black").await.len(), 4);
    vault.write("../far/one.md", "white");
    assert_eq!(vault.titles("white").await, ["one"]);
}
