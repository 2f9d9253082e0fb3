//! Shares a comment's room among its sections, and says what did not fit.

use crate::system::text::counted;

/// The room that a section keeps for the note on what was cut from it.
const NOTE_BYTES: usize = 120;

/// A list whose end may be cut.
pub(super) struct Section {
    /// A heading, or the head of a table.
    pub(super) head: String,
    pub(super) items: Vec<Item>,
    /// What the items are counted in, such as `lost line`.
    pub(super) noun: &'static str,
}

/// A row or a quote, which is shown whole or not at all.
pub(super) struct Item {
    pub(super) text: String,
    /// How many of its section's noun it stands for.
    pub(super) amount: usize,
}

impl Section {
    fn size(&self) -> usize {
        let items: usize = self.items.iter().map(|item| item.text.len()).sum();
        self.head.len() + items + NOTE_BYTES
    }

    fn within(&self, room: usize) -> String {
        let mut text = self.head.clone();
        let mut items = self.items.iter().peekable();
        while let Some(item) = items.next_if(|it| text.len() + it.text.len() + NOTE_BYTES <= room) {
            text += &item.text;
        }
        text.truncate(text.trim_end().len());
        text += "\n\n";
        if let left @ 1.. = items.map(|item| item.amount).sum() {
            let left = counted(left, &format!("more {}", self.noun));
            text += &format!("_Cut to fit a comment: {left}. The command prints them all._\n\n");
        }
        text
    }
}

/// Joins the sections within `room` bytes. What a short one does not need goes to the longer ones.
pub(super) fn fit(mut sections: Vec<Section>, mut room: usize) -> String {
    sections.retain(|section| !section.items.is_empty());
    let mut shortest_first = Vec::from_iter(0..sections.len());
    shortest_first.sort_by_key(|&place| sections[place].size());

    let mut texts = vec![String::new(); sections.len()];
    for (done, place) in shortest_first.into_iter().enumerate() {
        let share = room / (sections.len() - done);
        texts[place] = sections[place].within(share);
        room = room.saturating_sub(texts[place].len());
    }
    texts.concat()
}

/// The start of a text, with a mark if there was more than `limit` bytes of it.
pub(super) fn shortened(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit)])
}
