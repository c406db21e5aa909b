//! Splits the names that artists give to joints and clips.

/// Longer names are cut, in messages and for matching.
const LONGEST: usize = 120;

/// Lower-case words and numbers, without any namespace: `rig:LUpArm_01` is `l up arm 01`.
pub(super) fn words(name: &str) -> Vec<String> {
    let name = name.rsplit([':', '|']).next().unwrap_or(name);
    let letters: Vec<char> = name.chars().take(LONGEST).collect();
    let mut words: Vec<String> = Vec::new();
    for (at, &letter) in letters.iter().enumerate().filter(|(_, letter)| letter.is_alphanumeric()) {
        let before = at.checked_sub(1).map_or(' ', |before| letters[before]);
        let lower_next = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        let starts = !before.is_alphanumeric()
            || before.is_numeric() != letter.is_numeric()
            || (letter.is_uppercase() && (before.is_lowercase() || lower_next));
        match words.last_mut() {
            Some(word) if !starts => word.extend(letter.to_lowercase()),
            _ => words.push(letter.to_lowercase().collect()),
        }
    }
    words
}

pub(super) fn is_number(word: &str) -> bool {
    word.chars().all(char::is_numeric)
}

/// What to call a node or a clip: its name, or else its place in the file.
pub(super) fn label(name: Option<&str>, index: usize) -> String {
    match name {
        Some(name) if !name.is_empty() => name.chars().take(LONGEST).collect(),
        _ => format!("#{index}"),
    }
}

/// Lists the first few `labels`, quoted and escaped so that they cannot send control codes to a
/// terminal.
pub(super) fn listed(labels: impl Iterator<Item = String>) -> String {
    const MOST: usize = 80;
    let mut quoted: Vec<_> = labels.take(MOST + 1).map(|label| format!("{label:?}")).collect();
    if let Some(last) = quoted.get_mut(MOST) {
        *last = "...".to_owned();
    }
    if quoted.is_empty() { "none".to_owned() } else { quoted.join(", ") }
}
