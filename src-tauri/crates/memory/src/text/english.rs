//! What search knows of English beyond the stemmer. Words are given folded.

use std::{collections::HashMap, sync::LazyLock};

/// Words that make a sentence a question. Answers seldom hold them, so a ranking by rarity would
/// take them for the most telling words of all.
const ASKING: &str = "what when where which who whom whose why how do does did";

const GRAMMAR: &str = "a about after all also am an and any are as at be been before being but by can could d for from \
    had has have he her hers him his i if in into is it its just ll m me might must my of on or our ours re s shall she \
    should so some t than that the their theirs them then there these they this those to us ve was we were will with \
    would you your yours";

/// Forms that no stemmer can join to their base: "when did we buy" is answered by "we bought".
const IRREGULAR: &str = "become became, begin began begun, break broke broken, bring brought, build built, buy bought, \
    catch caught, child children, choose chose chosen, come came, deal dealt, draw drew drawn, drink drank drunk, \
    drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown, \
    foot feet, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone goes, \
    grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led, \
    learn learnt, leave left, lend lent, lose lost, make made, man men, mean meant, meet met, mouse mice, pay paid, \
    ride rode ridden, run ran, say said, see saw seen, seek sought, sell sold, send sent, shoot shot, show shown, \
    sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, \
    swim swam swum, take took taken, teach taught, tell told, think thought, throw threw thrown, tooth teeth, \
    understand understood, wake woke woken, wear wore worn, win won, woman women, write wrote written";

pub fn is_asking(word: &str) -> bool {
    ASKING.split(' ').any(|known| known == word)
}

pub fn is_grammar(word: &str) -> bool {
    GRAMMAR.split(' ').any(|known| known == word)
}

/// The base of an irregular form, or else the word itself.
pub fn base_form(word: &str) -> &str {
    static BASES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let families = IRREGULAR.split(", ").filter_map(|family| family.split_once(' '));
        families.flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base))).collect()
    });
    BASES.get(word).copied().unwrap_or(word)
}
