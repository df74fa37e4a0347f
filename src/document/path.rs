//! The place of a value in a tree.

use std::{borrow::Cow, fmt};

use json_patch::jsonptr::Token;

use super::Child;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Step<'a> {
    Key(Cow<'a, str>),
    Index(usize),
}

impl<'a> Step<'a> {
    /// The step to a child that is at `index` among its siblings.
    pub fn to(child: Child<'a>, index: usize) -> Self {
        child.name().map_or(Self::Index(index), Self::Key)
    }
}

/// The steps from the root. It displays as a JSON Pointer.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Path<'a>(Vec<Step<'a>>);

impl<'a> Path<'a> {
    pub fn steps(&self) -> &[Step<'a>] {
        &self.0
    }

    /// The steps to the container of this place.
    pub fn parent(&self) -> &[Step<'a>] {
        &self.0[..self.0.len().saturating_sub(1)]
    }

    /// Its first steps.
    pub fn start(&self, steps: usize) -> Self {
        Self(self.0.iter().take(steps).cloned().collect())
    }

    pub fn push(&mut self, step: Step<'a>) {
        self.0.push(step);
    }

    pub fn pop(&mut self) {
        self.0.pop();
    }

    pub fn join(&self, step: Step<'a>) -> Self {
        let mut longer = self.clone();
        longer.push(step);
        longer
    }

    pub fn field(&self, key: &'a str) -> Self {
        self.join(Step::Key(key.into()))
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for step in &self.0 {
            match step {
                Step::Key(key) => write!(f, "/{}", Token::new(&**key).encoded())?,
                Step::Index(index) => write!(f, "/{index}")?,
            }
        }
        Ok(())
    }
}

/// The pointer of `key` inside `parent`.
pub fn child(parent: &str, key: &str) -> String {
    format!("{parent}/{}", Token::new(key).encoded())
}

/// The pointer with `*` for each index.
pub fn without_indexes(pointer: &str) -> String {
    let is_index =
        |step: &str| !step.is_empty() && step.bytes().all(|digit| digit.is_ascii_digit());
    let steps = pointer
        .split('/')
        .map(|step| if is_index(step) { "*" } else { step });
    steps.collect::<Vec<_>>().join("/")
}
