//! Tables, and the cards that hold them.

use maud::{Markup, html};

use super::parts::advice;

/// A column's title, and how it is aligned.
#[derive(Clone, Copy)]
pub(super) enum Heading {
    Text(&'static str),
    Figure(&'static str),
}

impl Heading {
    fn title(self) -> &'static str {
        let (Self::Text(title) | Self::Figure(title)) = self;
        title
    }

    fn class(self) -> Option<&'static str> {
        matches!(self, Self::Figure(_)).then_some("figure")
    }
}

/// With no rows it says `when_empty`. On a narrow screen each cell shows its column's title.
pub(super) fn table(
    headings: &[Heading],
    rows: impl IntoIterator<Item = Vec<Markup>>,
    when_empty: &str,
) -> Markup {
    let mut rows = rows.into_iter().peekable();
    if rows.peek().is_none() {
        return html! { p.empty { (advice(when_empty)) } };
    }
    html! {
        div.scroll {
            table {
                thead { tr { @for heading in headings { th scope="col" class=[heading.class()] { (heading.title()) } } } }
                tbody {
                    @for row in rows {
                        tr {
                            @for (heading, cell) in headings.iter().zip(row) {
                                td class=[heading.class()] data-title=(heading.title()) { div { (cell) } }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// A part of a page. A live update replaces it with the part that has the same `id`.
pub(super) fn card(id: &str, title: &str, aside: Markup, content: Markup) -> Markup {
    html! {
        section.card id=(id) data-live {
            header { h2 { (title) } div.aside { (aside) } }
            (content)
        }
    }
}
