//! Which CPU features a list of predicates guarantees.

use std::collections::{BTreeSet, HashMap};

use super::Linter;
use crate::tablegen::records::Records;

impl<'a> Linter<'a> {
    /// The predicates among `needed` that ask for a feature which `given` and `+vr2048` leave open.
    pub(super) fn unmet<'n>(&self, needed: impl IntoIterator<Item = &'n str>, given: &[&String]) -> Vec<&'n str> {
        let mut pending: Vec<_> = given.iter().flat_map(|predicate| self.features_of(predicate)).collect();
        pending.push("FeatureVR2048");
        let mut available = BTreeSet::new();
        while let Some(feature) = pending.pop() {
            if available.insert(feature) {
                pending.extend(self.records.get(feature).map(|record| record.list("Implies")).unwrap_or_default());
            }
        }
        let is_unmet =
            |predicate: &&str| self.features_of(predicate).iter().any(|feature| !available.contains(feature));
        needed.into_iter().filter(is_unmet).collect()
    }

    /// The features that a predicate of the form `Subtarget->hasA() && Subtarget->hasB()` tests.
    pub(super) fn features_of(&self, predicate: &str) -> Vec<&'a str> {
        let condition = self.records.get(predicate).map_or("", |record| record.string("CondString"));
        let tested =
            condition.split("&&").filter_map(|term| term.trim().strip_prefix("Subtarget->has")?.strip_suffix("()"));
        tested.filter_map(|name| self.feature_names.get(name).copied()).collect()
    }

    /// `avx512dq`, for `HasDQI`.
    pub(super) fn flags_of(&self, predicates: &[&str]) -> String {
        let features = predicates.iter().flat_map(|predicate| self.features_of(predicate));
        let flags: Vec<_> = features.filter_map(|feature| Some(self.records.get(feature)?.string("Name"))).collect();
        flags.join(" and ")
    }

    /// The predicates that hold wherever `ty` is legal.
    pub(super) fn type_predicates(&self, ty: Option<&str>) -> impl Iterator<Item = &'a String> + use<'a> {
        ty.and_then(|ty| self.isa.legal_type(ty)).into_iter().flat_map(|ty| &ty.predicates)
    }
}

/// Each feature's record, by what follows `has` in its accessor.
pub(super) fn by_accessor(records: &Records) -> HashMap<&str, &str> {
    let named = records.of_class("SubtargetFeature").filter_map(|feature| match feature.string("FieldName") {
        "X86SSELevel" => Some((feature.string("Value"), feature.name())),
        field => Some((field.strip_prefix("Has")?, feature.name())),
    });
    named.collect()
}
