//! TableGen's `dag` values, as it prints them: `(add VR2048:$a, (load addr:$b))`.

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Dag {
    /// The operator, or the whole of a leaf.
    pub head: String,
    /// What follows `:$`.
    pub name: Option<String>,
    pub args: Vec<Dag>,
}

impl Dag {
    /// Every dag in `text`, which is one dag or a list of them.
    pub fn parse_all(text: &str) -> Vec<Self> {
        let mut rest = text;
        let mut dags = Vec::new();
        while let Some(start) = rest.find('(') {
            rest = &rest[start..];
            dags.push(Self::parse(&mut rest));
        }
        dags
    }

    fn parse(rest: &mut &str) -> Self {
        let mut dag = Self::default();
        if let Some(inner) = rest.strip_prefix('(') {
            *rest = inner;
            dag = Self::parse(rest);
            loop {
                *rest = rest.trim_start_matches([' ', ',']);
                if rest.is_empty() || rest.starts_with(')') {
                    *rest = rest.get(1..).unwrap_or_default();
                    break;
                }
                dag.args.push(Self::parse(rest));
            }
        } else {
            dag.head = take_atom(rest);
        }
        if let Some(named) = rest.strip_prefix(':') {
            *rest = named.trim_start_matches('$');
            dag.name = Some(take_atom(rest));
        }
        dag
    }

    /// This dag and all below it, parents first.
    pub fn walk(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        Box::new(std::iter::once(self).chain(self.args.iter().flat_map(Self::walk)))
    }
}

fn take_atom(rest: &mut &str) -> String {
    let end = match rest.strip_prefix('"') {
        Some(string) => string.find('"').map(|close| close + 2),
        None => rest.find([' ', ',', ':', ')']),
    };
    let (atom, after) = rest.split_at(end.unwrap_or(rest.len()));
    *rest = after;
    atom.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_names_strings_and_lists() {
        let dags = Dag::parse_all(r#"[(set VR2048:$d, (add:$n ?:$a, (i8 -1))), (instregex "A(B|C), D")]"#);
        let parts: Vec<_> = dags[0].walk().map(|dag| (dag.head.as_str(), dag.name.as_deref())).collect();
        assert_eq!(
            parts,
            [("set", None), ("VR2048", Some("d")), ("add", Some("n")), ("?", Some("a")), ("i8", None), ("-1", None)]
        );
        assert_eq!(dags[1].args[0].head, r#""A(B|C), D""#);
    }
}
