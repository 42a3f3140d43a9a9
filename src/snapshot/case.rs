//! A case: one `.ll` or `.c` file, with its settings in comments on top.
//!
//! ```text
//! ; wisel: cpu=skylake-avx512,knl phases=types-legalized,selected
//! ```

use std::path::Path;

use clap::ValueEnum;

use crate::backend::llc::{Target, feature_flag};
use crate::error::{Error, Result};
use crate::input::{Input, Source};
use crate::text;
use crate::trace::{FailureKind, Phase};
use crate::verify::spec::Spec;

const KEYS: [&str; 8] = ["cpu", "mattr", "wide", "opt", "phases", "expect", "execute", "arg"];

pub struct Case {
    pub input: Input,
    /// Each has its own part of the snapshot.
    pub targets: Vec<Target>,
    pub phases: Vec<Phase>,
    pub expected_failure: Option<FailureKind>,
    pub execute: bool,
    pub specs: Vec<Spec>,
}

impl Case {
    /// What the case does not set comes from `default`.
    pub fn read(path: &Path, default: &Target) -> Result<Self> {
        let input = Input::read(path, None)?;
        let mut case = Self {
            targets: vec![default.clone()],
            phases: Vec::new(),
            expected_failure: None,
            execute: true,
            specs: Vec::new(),
            input: input.clone(),
        };
        let (Source::Ir(text) | Source::C(text)) = &input.source else { return Ok(case) };

        let comments = text
            .lines()
            .map(str::trim)
            .take_while(|line| line.is_empty() || line.starts_with(';') || line.starts_with("//"));
        for (number, line) in (1..).zip(comments) {
            let settings = line.trim_start_matches([';', '/', ' ']).strip_prefix("wisel:").unwrap_or_default();
            for setting in settings.split_whitespace() {
                let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
                case.set(key, value)
                    .map_err(|why| Error::Input(format!("{}:{number}: `{setting}`: {why}", path.display())))?;
            }
        }
        Ok(case)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let values = || value.split(',');
        match key {
            "cpu" => self.vary(values().map(Ok), |target, cpu| target.cpu = Some(cpu.to_owned()))?,
            "wide" => self.vary(values().map(yes_or_no), |target, wide| target.wide = wide)?,
            "opt" => self.vary(values().map(opt_level), |target, level| target.opt_level = level)?,
            "mattr" => self.vary([values().map(feature_flag).collect()].into_iter(), |target, flags: Vec<_>| {
                target.mattr = flags
            })?,
            "phases" => {
                self.phases = values().map(one_of).collect::<Result<_, _>>()?;
                self.phases.sort();
            }
            "expect" => self.expected_failure = Some(one_of(value)?),
            "execute" => self.execute = yes_or_no(value)?,
            "arg" => self.specs.push(value.parse()?),
            _ => {
                return Err(text::suggest(key, KEYS).unwrap_or_else(|| format!("the settings are {}", KEYS.join(", "))));
            }
        }
        Ok(())
    }

    /// Makes a copy of each target for each value.
    fn vary<T: Clone>(
        &mut self,
        values: impl Iterator<Item = Result<T, String>>,
        set: fn(&mut Target, T),
    ) -> Result<(), String> {
        let values: Vec<_> = values.collect::<Result<_, _>>()?;
        for target in std::mem::take(&mut self.targets) {
            for value in &values {
                let mut varied = target.clone();
                set(&mut varied, value.clone());
                self.targets.push(varied);
            }
        }
        Ok(())
    }
}

fn yes_or_no(word: &str) -> Result<bool, String> {
    match word {
        "yes" => Ok(true),
        "no" => Ok(false),
        _ => Err("write yes or no".into()),
    }
}

fn opt_level(word: &str) -> Result<u8, String> {
    word.parse().ok().filter(|level| *level <= 3).ok_or_else(|| "write 0, 1, 2 or 3".into())
}

fn one_of<T: ValueEnum>(word: &str) -> Result<T, String> {
    T::from_str(word, false).map_err(|_| {
        let names: Vec<_> = T::value_variants()
            .iter()
            .filter_map(|value| Some(value.to_possible_value()?.get_name().to_owned()))
            .collect();
        format!("write one of {}", names.join(", "))
    })
}
