//! Names a place in a file by the task that it is in.

use std::cell::OnceCell;

use json_patch::jsonptr::Pointer;

use super::{find::task_of, outline::Outline};
use crate::{
    document::{LINES, Line, Masked, Node, Path, Step, mask_text},
    policy::Policy,
    text::{clip, json, plain},
};

pub struct TaskNames<'a> {
    policy: &'a Policy,
    root: Node<'a>,
    outline: OnceCell<Outline>,
}

impl<'a> TaskNames<'a> {
    pub fn of(policy: &'a Policy, root: Node<'a>) -> Self {
        let outline = OnceCell::new();
        Self {
            policy,
            root,
            outline,
        }
    }

    /// The id and words of the innermost task that `pointer` leads to, into or under.
    pub fn task_at(&self, pointer: &str) -> Option<String> {
        let (mut value, mut path, mut task) = (self.root, Path::default(), None);
        for token in Pointer::parse(pointer).ok()?.tokens() {
            let (parent, name) = (value, token.decoded().into_owned());
            let (child, step) = match name.parse() {
                Ok(index) if parent.is_array() => (parent.entries().nth(index), Step::Index(index)),
                _ => (parent.get(&name), Step::Key(name.into())),
            };
            let Some(child) = child else { break };
            value = child;
            path.push(step);
            task = task_of(self.policy, &path, value).or(task);
            if let Some(&Step::Index(line)) = path.steps().last()
                && task.is_none()
                && self.policy.has_lines_at(path.parent())
            {
                let owner = self
                    .outline
                    .get_or_init(|| Outline::of(parent))
                    .owner(line)?;
                task = task_of(self.policy, &path, parent.entries().nth(owner)?);
            }
        }
        task.map(|task| task.name())
    }

    pub fn place(&self, pointer: &str) -> String {
        let words = self.task_at(pointer).or_else(|| self.line_at(pointer));
        name_place(words.as_deref(), pointer)
    }

    /// The start of the line that `pointer` leads to or into, in a file that is made of lines.
    fn line_at(&self, pointer: &str) -> Option<String> {
        let index = pointer
            .strip_prefix("/lines/")?
            .split('/')
            .next()?
            .parse()
            .ok()?;
        let lines = self
            .root
            .get(LINES)
            .filter(|_| self.policy.has_lines_at(&[Step::Key(LINES.into())]))?;
        let line = lines
            .entries()
            .nth(index)
            .filter(|line| !Masked(*line).is_secret())?;
        Some(clip(&mask_text(Line::of(line)?.written().trim()), 80))
    }
}

/// A place for a message: the words of its task, or else its pointer. It is safe to print.
pub fn name_place(task: Option<&str>, pointer: &str) -> String {
    task.map_or_else(|| plain(&clip(pointer, 400)), |task| json(&task))
}
