//! What a pattern matches: its source tree, with fragments inlined and types filled in.
//!
//! This is far less than TableGen's inference, and a type that does not follow at once stays
//! unknown. But it also works on a folder that TableGen rejects, so one run reports every fault.

use std::collections::{BTreeSet, HashMap};

use super::dag::Dag;
use super::records::{Record, Records};

pub const WIDE_BITS: i64 = 2048;

/// The fields that give a fragment a predicate of its own.
const PREDICATE_FIELDS: [&str; 7] =
    ["PredicateCode", "ImmediateCode", "IsLoad", "IsStore", "IsAtomic", "HasOneUse", "HasNoUse"];
/// Fragments may be recursive, or have many alternatives at each level.
const MAX_DEPTH: usize = 32;
const MAX_ALTERNATIVES: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    /// An `SDNode`, with its C++ opcode.
    Node { opcode: String, commutes: bool },
    /// A register class, or a bare name: any value.
    Any,
    /// A `ComplexPattern`, with its complexity.
    Complex(i64),
    /// A number, a condition code, `immAllOnesV` and the like.
    Literal,
}

#[derive(Debug, Clone)]
pub struct Node {
    pub kind: Kind,
    /// The record's name.
    pub head: String,
    /// The outermost fragment that the user wrote for it, or else `head`.
    pub written: String,
    pub name: Option<String>,
    pub ty: Option<String>,
    /// Known even without `ty` where a register class fixes it.
    pub bits: Option<i64>,
    /// The width in memory, where a fragment fixes it.
    pub memory_bits: Option<i64>,
    /// The fragments whose predicates it has to satisfy.
    pub checks: BTreeSet<String>,
    pub children: Vec<Node>,
}

impl Node {
    /// The trees that `dag` stands for: more than one if a fragment has alternatives.
    pub fn expand(dag: &Dag, records: &Records) -> Vec<Self> {
        let (result, source) = match &dag.args[..] {
            [first, .., source] if dag.head == "set" => (Some(Self::leaf(first, records)), source),
            _ => (None, dag),
        };
        let mut trees = Self::inline(source, &HashMap::new(), records, 0);
        for tree in &mut trees {
            if let Some(result) = &result {
                tree.learn(result.ty.clone(), result.bits);
            }
            // Once for what rises from the leaves, once for what then falls from the root.
            tree.infer(records);
            tree.infer(records);
        }
        trees
    }

    fn leaf(dag: &Dag, records: &Records) -> Self {
        let record = records.get(&dag.head);
        let mut node = Self {
            kind: Kind::Literal,
            head: dag.head.clone(),
            written: dag.head.clone(),
            name: dag.name.clone(),
            ty: None,
            bits: None,
            memory_bits: None,
            checks: BTreeSet::new(),
            children: Vec::new(),
        };
        match record {
            Some(class) if class.is("RegisterClass") => {
                let types = class.list("RegTypes");
                node.kind = Kind::Any;
                node.ty = (types.len() == 1).then(|| types[0].to_owned());
                node.bits = types.first().and_then(|ty| size_of(ty, records));
            }
            Some(ty) if ty.is("ValueType") && dag.name.is_some() => {
                node.kind = Kind::Any;
                node.set_type(ty.name(), records);
            }
            Some(operator) if operator.is("SDNode") => {
                let commutes = operator.list("Properties").contains(&"SDNPCommutative");
                node.kind = Kind::Node { opcode: operator.string("Opcode").to_owned(), commutes };
            }
            Some(complex) if complex.is("ComplexPattern") => {
                let stated = complex.int("Complexity").filter(|complexity| *complexity >= 0);
                node.kind = Kind::Complex(stated.unwrap_or(3 * complex.int("NumOperands").unwrap_or(1)));
            }
            _ if matches!(dag.head.as_str(), "?" | "node") => node.kind = Kind::Any,
            _ => {}
        }
        node
    }

    fn inline(dag: &Dag, bound: &HashMap<&str, &Vec<Self>>, records: &Records, depth: usize) -> Vec<Self> {
        if depth > MAX_DEPTH {
            return Vec::new();
        }
        if let Some(argument) = dag.name.as_deref().and_then(|name| bound.get(name)).filter(|_| dag.args.is_empty()) {
            return argument.to_vec();
        }
        let args: Vec<_> = dag.args.iter().map(|arg| Self::inline(arg, bound, records, depth + 1)).collect();
        match (records.get(&dag.head), &args[..]) {
            (Some(ty), [cast]) if ty.is("ValueType") => {
                let mut trees = cast.clone();
                trees.iter_mut().for_each(|tree| tree.set_type(ty.name(), records));
                trees
            }
            (Some(fragment), _) if fragment.is("PatFrags") => {
                Self::inline_fragment(fragment, dag, &args, records, depth)
            }
            _ if dag.head == "null_frag" => Vec::new(),
            _ => args.iter().fold(vec![Self::leaf(dag, records)], |parents, choices| {
                let grown = parents.iter().flat_map(|parent| {
                    choices.iter().map(move |child| {
                        let mut parent = parent.clone();
                        parent.children.push(child.clone());
                        parent
                    })
                });
                grown.take(MAX_ALTERNATIVES).collect()
            }),
        }
    }

    fn inline_fragment(fragment: Record, call: &Dag, args: &[Vec<Self>], records: &Records, depth: usize) -> Vec<Self> {
        let parameters = fragment.dags("Operands").pop().unwrap_or_default().args;
        let bound = parameters.iter().filter_map(|parameter| parameter.name.as_deref()).zip(args).collect();
        let bodies = fragment.dags("Fragments");
        let mut trees: Vec<_> = bodies.iter().flat_map(|body| Self::inline(body, &bound, records, depth + 1)).collect();
        for tree in &mut trees {
            tree.written = fragment.name().to_owned();
            tree.name = call.name.clone().or(tree.name.take());
            tree.memory_bits = size_of(fragment.raw("MemoryVT"), records).or(tree.memory_bits);
            if PREDICATE_FIELDS.iter().any(|field| !matches!(fragment.string(field).trim(), "" | "?")) {
                tree.checks.insert(fragment.name().to_owned());
            }
        }
        trees
    }

    fn set_type(&mut self, ty: &str, records: &Records) {
        self.ty = Some(ty.to_owned());
        self.bits = size_of(ty, records);
    }

    fn learn(&mut self, ty: Option<String>, bits: Option<i64>) {
        self.ty = self.ty.take().or(ty);
        self.bits = self.bits.or(bits);
    }

    /// Applies the "same type as" constraints of each node's type profile.
    fn infer(&mut self, records: &Records) {
        if let Some(profile) = records.get(&self.head).and_then(|operator| records.get(operator.raw("TypeProfile"))) {
            let results = profile.int("NumResults").unwrap_or(0);
            let constraints = profile.list("Constraints").into_iter().filter_map(|name| records.get(name));
            for same in constraints.filter(|constraint| constraint.is("SDTCisSameAs")) {
                let [a, b] = ["OperandNum", "OtherOperandNum"].map(|field| same.int(field).unwrap_or(0));
                for (from, to) in [(a, b), (b, a)] {
                    let known = self.slot(from, results).map(|node| (node.ty.clone(), node.bits));
                    if let Some(((ty, bits), node)) = known.zip(self.slot(to, results)) {
                        node.learn(ty, bits);
                    }
                }
            }
        }
        self.children.iter_mut().for_each(|child| child.infer(records));
    }

    /// A type profile numbers the results, then the operands.
    fn slot(&mut self, index: i64, results: i64) -> Option<&mut Self> {
        match usize::try_from(index - results) {
            Ok(child) => self.children.get_mut(child),
            Err(_) => (index == 0).then_some(self),
        }
    }

    pub fn opcode(&self) -> Option<&str> {
        match (&self.kind, self.head.as_str()) {
            (Kind::Node { opcode, .. }, _) => Some(opcode),
            (_, "immAllZerosV" | "immAllOnesV") => Some("ISD::BUILD_VECTOR"),
            _ => None,
        }
    }

    /// Whether its result or an operand is wide, as `X86TargetLowering::isWideNode` asks.
    pub fn is_wide(&self) -> bool {
        std::iter::once(self).chain(&self.children).any(|node| node.bits == Some(WIDE_BITS))
    }

    /// The value under whose type LLVM looks up this node's action.
    pub fn action_value(&self) -> &Self {
        let by_operand = matches!(self.opcode(), Some("ISD::STORE" | "ISD::SINT_TO_FP" | "ISD::UINT_TO_FP"))
            || self.bits != Some(WIDE_BITS) && self.is_wide();
        self.children.first().filter(|_| by_operand).unwrap_or(self)
    }

    /// For a load or a store: its width in memory, and the name of its address.
    pub fn access(&self) -> Option<(i64, &str)> {
        matches!(self.opcode()?, "ISD::LOAD" | "ISD::STORE").then_some(())?;
        Some((self.memory_bits.or(self.action_value().bits)?, self.children.last()?.name.as_deref()?))
    }

    pub fn walk(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        Box::new(std::iter::once(self).chain(self.children.iter().flat_map(Self::walk)))
    }

    /// TableGen's measure of how much a pattern covers. The largest is tried first.
    pub fn complexity(&self) -> i64 {
        let own = match &self.kind {
            Kind::Any => 0,
            Kind::Complex(complexity) => 3 + complexity,
            Kind::Literal if self.head.parse::<i64>().is_ok() => 5,
            Kind::Literal if self.opcode().is_some() => 4,
            Kind::Literal => 0,
            Kind::Node { .. } => 3,
        };
        own + i64::from(!self.checks.is_empty()) + self.children.iter().map(Self::complexity).sum::<i64>()
    }

    /// Whether this matches every DAG that `other` does.
    pub fn subsumes(&self, other: &Self) -> bool {
        if self.ty.is_some() && self.ty != other.ty
            || self.bits.is_some() && self.bits != other.bits
            || !self.checks.is_subset(&other.checks)
        {
            return false;
        }
        let all = |pairs: &[(&Self, &Self)]| pairs.iter().all(|(ours, theirs)| ours.subsumes(theirs));
        match (&self.kind, &self.children[..], &other.children[..]) {
            (Kind::Any, ..) => true,
            _ if self.kind != other.kind || self.children.len() != other.children.len() => false,
            (Kind::Node { commutes: true, .. }, [a, b], [x, y]) => all(&[(a, x), (b, y)]) || all(&[(a, y), (b, x)]),
            (Kind::Node { .. }, ours, theirs) => all(&ours.iter().zip(theirs).collect::<Vec<_>>()),
            _ => self.head == other.head,
        }
    }

    /// Whether it names one value twice, and so matches only where the two are the same.
    pub fn repeats_a_name(&self) -> bool {
        let mut seen = BTreeSet::new();
        self.walk().filter_map(|node| node.name.as_deref()).any(|name| !seen.insert(name))
    }

    /// `an i32`, `a v64i32`, `2048 bits`.
    pub fn describe(&self) -> String {
        match (&self.ty, self.bits) {
            (Some(ty), _) => format!("{} {ty}", if ty.starts_with(['i', 'f']) { "an" } else { "a" }),
            (None, Some(bits)) => format!("{bits} bits"),
            (None, None) => "a value".into(),
        }
    }
}

pub fn size_of(ty: &str, records: &Records) -> Option<i64> {
    records.get(ty)?.int("Size").filter(|size| *size > 0)
}
