//! Asking the index: BM25 over stems, with any word enough.

use std::{collections::BTreeMap, path::Path};

use tantivy::{
    DocAddress, Order, Result, Searcher, TantivyDocument, Term,
    collector::TopDocs,
    query::{AllQuery, BooleanQuery, BoostQuery, Occur, PhraseQuery, Query as Plan, TermQuery},
    schema::{IndexRecordOption, Value},
};

use super::{
    index::{DATE, FIELDS},
    layout::Layout,
    note_file::NoteFile,
};
use crate::{
    found::{Found, label},
    text::{
        query::{Query, Scope},
        words::{fold, words},
    },
};

/// Notes with only slight words are no hits, so more are ranked than are wanted.
const SPARE: usize = 4;
/// How much of a note is split into words for its snippet, at each key typed.
const JUDGED_BYTES: usize = 16 << 10;
const COMPLETIONS: usize = 16;
const WORDS_SCANNED: usize = 500;
/// The most that a completion counts, against a word that is also whole as typed.
const RIVAL_WEIGHT: f32 = 0.4;

/// Best first or, for a query with no words, newest first. Hits show the files as they are now.
pub fn search(searcher: &Searcher, layout: &Layout, source: &str, query: &Query, limit: usize) -> Result<Vec<Found>> {
    if query.terms.is_empty() && !query.text.is_empty() {
        return Ok(Vec::new());
    }
    let plan = plan(searcher, query)?;
    let top = TopDocs::with_limit(limit * SPARE);
    let ranked: Vec<DocAddress> = if query.terms.is_empty() {
        searcher.search(&plan, &top.order_by_u64_field(DATE, Order::Desc))?.into_iter().map(|(_, at)| at).collect()
    } else {
        searcher.search(&plan, &top.order_by_score())?.into_iter().map(|(_, at)| at).collect()
    };
    let mut hits = Vec::new();
    for address in ranked {
        let mut file = NoteFile::read_or_name(layout, Path::new(&path_at(searcher, address)?));
        let is_long = file.note.body.len() > JUDGED_BYTES;
        if is_long {
            file.note.body = likeliest_part(query, &file.note.body).to_owned();
        }
        hits.extend(
            Some(Found::judge(query, source, file.into_candidate())).filter(|found| is_long || found.matches(query)),
        );
        if hits.len() == limit {
            break;
        }
    }
    Ok(hits)
}

/// The first stretch of a long text that holds the most keywords, by a quick look for their roots.
fn likeliest_part<'a>(query: &Query, text: &'a str) -> &'a str {
    let roots = Vec::from_iter(query.keywords().into_iter().map(|term| fold(&term.root())));
    // The stretches overlap by half, so that no word or phrase is cut in all of them.
    let starts = (0..text.len()).step_by(JUDGED_BYTES / 2);
    let parts = starts.map(|at| &text[text.floor_char_boundary(at)..text.floor_char_boundary(at + JUDGED_BYTES)]);
    let mut best = (0, "");
    for part in parts {
        let folded = fold(part);
        let held = roots.iter().filter(|root| folded.contains(*root)).count();
        if held > best.0 || best.1.is_empty() {
            best = (held, part);
        }
        if held == roots.len() {
            break;
        }
    }
    best.1
}

/// The note with this path, file name or title. Of several, the one nearest the root.
pub fn named(searcher: &Searcher, name: &str) -> Result<Option<String>> {
    let plan = labelled(&format!("name:{}", label(name.trim_end_matches(".md"))));
    let ranked = searcher.search(&plan, &TopDocs::with_limit(COMPLETIONS).order_by_score())?;
    let paths = Result::<Vec<_>>::from_iter(ranked.into_iter().map(|(_, address)| path_at(searcher, address)))?;
    Ok(paths.into_iter().min_by_key(|path| (Path::new(path).iter().count(), path.clone())))
}

fn path_at(searcher: &Searcher, address: DocAddress) -> Result<String> {
    let document: TantivyDocument = searcher.doc(address)?;
    Ok(document.get_first(FIELDS.path).and_then(|path| path.as_str()).unwrap_or_default().to_owned())
}

fn plan(searcher: &Searcher, query: &Query) -> Result<Box<dyn Plan>> {
    let mut clauses = Vec::new();
    for term in &query.terms {
        clauses.push((if term.required { Occur::Must } else { Occur::Should }, weighted(&term.stems, term.weight)));
    }
    if let Some(start) = &query.unfinished {
        let completions = completions(searcher, start)?.into_iter();
        let new = completions.filter(|(stem, _)| query.terms.iter().all(|term| term.stems != [stem.as_str()]));
        clauses.extend(new.map(|(stem, weight)| (Occur::Should, weighted(&[stem], weight))));
    }
    let text: Box<dyn Plan> =
        if clauses.is_empty() { Box::new(AllQuery) } else { Box::new(BooleanQuery::new(clauses)) };

    let tags = query.tags.iter().map(|tag| format!("tag:{}", label(tag)));
    let folder = query.folder.iter().map(|folder| format!("folder:{}", label(folder)));
    let archived = (query.scope == Some(Scope::Archived)).then(|| "archived".to_owned());
    let mut filters = Vec::from_iter(tags.chain(folder).chain(archived).map(|label| labelled(&label)));
    if filters.is_empty() {
        return Ok(text);
    }
    filters.push(text);
    Ok(Box::new(BooleanQuery::intersection(filters)))
}

fn labelled(label: &str) -> Box<dyn Plan> {
    Box::new(TermQuery::new(Term::from_field_text(FIELDS.labels, label), IndexRecordOption::Basic))
}

fn weighted(stems: &[String], weight: f32) -> Box<dyn Plan> {
    let plan: Box<dyn Plan> = match stems {
        [only] => Box::new(TermQuery::new(stem_term(only), IndexRecordOption::WithFreqs)),
        _ => Box::new(PhraseQuery::new(stems.iter().map(|stem| stem_term(stem)).collect())),
    };
    Box::new(BoostQuery::new(plan, weight))
}

fn stem_term(stem: &str) -> Term {
    Term::from_field_text(FIELDS.stems, stem)
}

/// The stems of the commonest words that begin with `start`, with their weights.
///
/// BM25 would favour the rarest completion, which is the least likely to be meant. So each is
/// weighted to count no more than the word as typed or, if no note has that, the commonest one.
fn completions(searcher: &Searcher, start: &str) -> Result<Vec<(String, f32)>> {
    let mut counts: BTreeMap<String, u64> = BTreeMap::new();
    for segment in searcher.segment_readers() {
        for field in [FIELDS.stems, FIELDS.spellings] {
            let index = segment.inverted_index(field)?;
            let mut stream = index.terms().range().ge(start).into_stream()?;
            for _ in 0..WORDS_SCANNED {
                let Some((key, info)) = stream.next().filter(|(key, _)| key.starts_with(start.as_bytes())) else {
                    break;
                };
                let word = String::from_utf8_lossy(key).into_owned();
                let stem = if field == FIELDS.stems { word } else { stem_of(&word) };
                *counts.entry(stem).or_default() += u64::from(info.doc_freq);
            }
        }
    }
    let mut stems = Vec::from_iter(counts);
    stems.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    stems.truncate(COMPLETIONS);

    let notes_with = |stem: &str| searcher.doc_freq(&stem_term(stem));
    let all: f32 = searcher.segment_readers().iter().map(|segment| segment.max_doc() as f32).sum();
    let rarity = |notes: u64| ((all + 1.0) / (notes as f32 + 0.5)).ln();
    let ceiling = match (notes_with(&stem_of(start))?, stems.first()) {
        (0, Some((commonest, _))) => rarity(notes_with(commonest)?),
        (whole, _) => RIVAL_WEIGHT * rarity(whole),
    };
    let weigh = |(stem, _): (String, u64)| Ok((stem.clone(), (ceiling / rarity(notes_with(&stem)?)).min(1.0)));
    stems.into_iter().map(weigh).collect()
}

fn stem_of(word: &str) -> String {
    words(word).next().map(|word| word.stem).unwrap_or_default()
}
