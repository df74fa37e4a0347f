//! Reads from the source which file uses which. It relies on the layout that rustfmt gives.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    sync::LazyLock,
};

use regex::Regex;

// Unicode word boundaries and capture groups would make these many times slower in a debug build.

/// Comments, strings, quotes as characters, and the unit tests at the end of a file.
static NOT_CODE: LazyLock<Regex> = LazyLock::new(|| {
    let tests = r"(#\[cfg\(.*\)\]\n)+mod tests \{(?s:.*)";
    let strings = r##"r#"(?s:.*?)"#|(?-u:\b)r"[^"]*"|'\\?"'|"(\\(?s:.)|[^"\\])*""##;
    Regex::new(&format!("//.*|{strings}|{tests}")).unwrap()
});
static USE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u:\b)use [^;]+;").unwrap());
static GROUP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u:[\w:])*\{[^{}]*\}").unwrap());
static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\.?\w+(::\w+)*").unwrap());

/// Each module but the tests, by its path, such as `crate::git::command`.
pub struct Modules(pub BTreeMap<String, Module>);

pub struct Module {
    pub text: String,
    /// The path behind each name that a `use` brings in.
    imports: BTreeMap<String, String>,
    /// The names and paths in its code, outside any `use`.
    mentions: BTreeSet<String>,
}

impl Module {
    pub fn parse(text: &str) -> Self {
        let code = NOT_CODE.replace_all(text, "");
        let mut imports = BTreeMap::new();
        let mut mentions = BTreeSet::new();
        let trees = USE
            .find_iter(&code)
            .map(|found| &found.as_str()["use ".len()..]);
        for path in trees.flat_map(|tree| flatten(tree.trim_end_matches(';'))) {
            let path = path.trim_end_matches("::self");
            let name = path.rsplit([':', ' ']).next().unwrap();
            let path = path.split(' ').next().unwrap().to_owned();
            if name == "*" {
                mentions.insert(path);
            } else {
                imports.insert(name.to_owned(), path);
            }
        }
        let body = USE.replace_all(&code, "");
        let paths = PATH.find_iter(&body).map(|path| path.as_str());
        let may_lead_elsewhere = |path: &&str| {
            !path.starts_with('.') && (path.contains(':') || imports.contains_key(*path))
        };
        mentions.extend(paths.filter(may_lead_elsewhere).map(str::to_owned));
        Self {
            text: text.to_owned(),
            imports,
            mentions,
        }
    }
}

/// `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn flatten(tree: &str) -> Vec<String> {
    let split = |list: &str| -> Vec<String> {
        let items = list.split(',').map(str::trim);
        items
            .filter(|item| !item.is_empty())
            .map(Into::into)
            .collect()
    };
    let mut list = tree.to_owned();
    while let Some(group) = GROUP.find(&list) {
        let (prefix, items) = group
            .as_str()
            .trim_end_matches('}')
            .split_once('{')
            .unwrap();
        let items = split(items).into_iter();
        let paths: Vec<_> = items.map(|item| format!("{prefix}{item}")).collect();
        list.replace_range(group.range(), &paths.join(","));
    }
    split(&list)
}

impl Modules {
    pub fn read(source: &Path) -> Self {
        let mut modules = BTreeMap::new();
        for entry in walkdir::WalkDir::new(source) {
            let file = entry.unwrap().into_path();
            let inside = file.strip_prefix(source).unwrap().to_str().unwrap();
            if let Some(name) = inside.strip_suffix(".rs")
                && !name.ends_with("tests")
                && !["lib", "main", "fuzz", "samples"].contains(&name)
            {
                let name = format!("crate/{name}").replace(['/', '\\'], "::");
                let text = fs::read_to_string(&file).unwrap().replace("\r\n", "\n");
                modules.insert(name.trim_end_matches("::mod").into(), Module::parse(&text));
            }
        }
        Self(modules)
    }

    /// For each module, the others that define something that it uses. Only passing an item on, with
    /// `pub use`, is not using it.
    pub fn uses(&self) -> BTreeMap<String, BTreeSet<String>> {
        let used_by = |(name, module): (&String, &Module)| {
            let places = module.mentions.iter().map(|path| self.find(name, path));
            let homes = places.flatten().filter(|place| place.is_item);
            let others = homes.map(|home| home.module).filter(|home| home != name);
            (name.clone(), others.collect())
        };
        self.0.iter().map(used_by).collect()
    }

    /// Where a path that is written in the module `from` leads.
    fn find(&self, from: &str, path: &str) -> Option<Place> {
        let mut module = from.to_owned();
        for name in path.split("::") {
            let child = format!("{module}::{name}");
            let import = self.0.get(&module).and_then(|it| it.imports.get(name));
            module = match (name, import) {
                ("crate", _) => name.into(),
                ("self", _) => module,
                ("super", _) => module.rsplit_once("::")?.0.into(),
                _ if self.0.contains_key(&child) => child,
                // An import that begins with its own name is of another crate.
                (_, Some(import)) if import.split("::").next() == Some(name) => return None,
                (_, Some(import)) => match self.find(&module, import)? {
                    place if place.is_item => return Some(place),
                    place => place.module,
                },
                (_, None) => {
                    return Some(Place {
                        module,
                        is_item: true,
                    });
                }
            };
        }
        Some(Place {
            module,
            is_item: false,
        })
    }
}

struct Place {
    module: String,
    /// Whether the path names something that the module defines, and not the module itself.
    is_item: bool,
}
