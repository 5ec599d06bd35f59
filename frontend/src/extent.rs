//! Refuses a text that is too long or too deep before it gets to the parser, which has no limits.

use ruff_python_ast::token::TokenKind;
use ruff_python_parser::Mode;
use ruff_python_parser::lexer::lex;

const MAX_TOKENS: usize = 2_000_000;
const MAX_OPERATORS: usize = 10_000;
/// These two are Python's own.
const MAX_BRACKETS: usize = 200;
const MAX_INDENTS: usize = 100;

enum Excess {
    Length,
    Depth(String),
}

/// The operators of one expression, which bound the depth of its tree.
#[derive(Clone, Copy, Default)]
struct Operators {
    /// Those before the list that is being read. Each of its items counts on from there.
    before: usize,
    so_far: usize,
    /// The most that an earlier item has reached.
    most: usize,
}

/// What is wrong with the text's size, and the offset of the line where it goes wrong.
pub(crate) fn check(text: &str) -> Result<(), (String, usize)> {
    match first_excess(text) {
        None => Ok(()),
        Some(Excess::Length) => {
            Err((format!("the file is over the limit of {MAX_TOKENS} tokens"), 0))
        }
        Some(Excess::Depth(message)) => {
            // The lexer tells no places, so this finds the longest start that is within the limits.
            let starts: Vec<_> = text.match_indices('\n').map(|(end, _)| end + 1).collect();
            let lines = starts.partition_point(|&start| first_excess(&text[..start]).is_none());
            Err((message, starts[..lines].last().copied().unwrap_or(0)))
        }
    }
}

fn first_excess(text: &str) -> Option<Excess> {
    let (mut lexer, mut indents) = (lex(text, Mode::Module), 0_usize);
    let (mut list, mut outer_lists) = (Operators::default(), Vec::new());
    for _ in 0..=MAX_TOKENS {
        match lexer.next_token() {
            TokenKind::EndOfFile => return None,
            TokenKind::Indent => indents += 1,
            TokenKind::Dedent => indents = indents.saturating_sub(1),
            TokenKind::Newline | TokenKind::Semi => list = Operators::default(),
            TokenKind::Comma => {
                (list.most, list.so_far) = (list.most.max(list.so_far), list.before)
            }
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => {
                outer_lists.push(list);
                list = Operators { before: list.so_far + 1, so_far: list.so_far + 1, most: 0 };
            }
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => {
                let so_far = list.most.max(list.so_far);
                list = Operators { so_far, ..outer_lists.pop().unwrap_or(list) };
            }
            // What these start goes on past a comma.
            TokenKind::Lambda | TokenKind::Yield => {
                list.so_far += 1;
                list.before = list.so_far;
            }
            TokenKind::If | TokenKind::Await => list.so_far += 1,
            other => list.so_far += usize::from(other.is_operator()),
        }
        let message = if outer_lists.len() > MAX_BRACKETS {
            format!("brackets are nested over the limit of {MAX_BRACKETS} deep")
        } else if indents > MAX_INDENTS {
            format!("blocks are nested over the limit of {MAX_INDENTS} deep")
        } else if list.so_far > MAX_OPERATORS {
            format!("this expression is over the limit of {MAX_OPERATORS} operators")
        } else {
            continue;
        };
        return Some(Excess::Depth(message));
    }
    Some(Excess::Length)
}
