//! Wide instructions that do not fit the AVX-512 instruction that they expand to.

use super::{Linter, REAL_ENCODING, UNKNOWN_EXPANSION};
use crate::diagnostic::Diagnostic;
use crate::tablegen::dag::Dag;
use crate::tablegen::folder::is_name_char;
use crate::tablegen::isa::{Instruction, is_instruction};
use crate::tablegen::records::Record;
use crate::tablegen::stock::StockInstruction;
use crate::text;

impl Linter<'_> {
    pub(super) fn expansions(&self) -> Vec<Diagnostic> {
        let mut lints = Vec::new();
        for wide in &self.isa.instructions {
            let Some(record) = self.records.get(&wide.name) else { continue };
            let is_wide = wide.operands.iter().any(|operand| operand.head == "VR2048");
            if is_wide && record.raw("Form") != "Pseudo" {
                lints.push(
                    Diagnostic::error(
                        REAL_ENCODING,
                        format!("{} has a real encoding, but no x86 encoding can name a wide register", wide.name),
                    )
                    .label(
                        self.span(&wide.location, record.raw("Form")),
                        "this crashes TableGen's disassembler generator",
                    )
                    .help("derive it from WideInst, which has assembly text and expands to AVX-512"),
                );
            }
            match &wide.expansion {
                Some(name) => lints.extend(self.expansion(wide, record, name)),
                None if is_wide && record.raw("Form") == "Pseudo" => lints.push(
                    Diagnostic::error(
                        "no-expansion",
                        format!("{} has no expansion, so it can be selected but never run", wide.name),
                    )
                    .label(self.span(&wide.location, &wide.name), "")
                    .help("derive it from WideInst, and name the AVX-512 instruction for one quarter"),
                ),
                None => {}
            }
        }
        lints
    }

    fn expansion(&self, wide: &Instruction, record: Record, name: &str) -> Vec<Diagnostic> {
        let exists = |name: &&str| is_instruction(name, self.records, self.stock);
        if let Some(unknown) = [name, record.string("RegisterForm")].into_iter().find(|name| !exists(name)) {
            let known = self
                .stock
                .instructions()
                .map(StockInstruction::name)
                .chain(self.isa.instructions.iter().map(|own| own.name.as_str()));
            return vec![
                Diagnostic::error(
                    UNKNOWN_EXPANSION,
                    format!("{} names `{unknown}`, which is not an X86 instruction", wide.name),
                )
                .label(self.span(&wide.location, unknown), "")
                .help(
                    text::suggest(unknown, known)
                        .unwrap_or_else(|| "use LLVM's name for a 512-bit form, such as VPADDDZrr".into()),
                ),
            ];
        }
        let Some(quarter) = self.stock.instruction(name) else { return Vec::new() };
        let fit = self.operands_fit(wide, record, quarter).or_else(|| self.offsets_fit(wide, record, quarter));
        fit.into_iter().chain(self.features_fit(wide, quarter)).collect()
    }

    fn operands_fit(&self, wide: &Instruction, record: Record, quarter: StockInstruction) -> Option<Diagnostic> {
        let narrow = quarter.operands();
        let same_count = wide.operands.len() == narrow.len();
        let problem = if !same_count
            || !wide.operands.iter().zip(&narrow).all(|(ours, theirs)| self.fits(&ours.head, &theirs.head))
        {
            let list =
                |operands: &[Dag]| operands.iter().map(|operand| operand.head.as_str()).collect::<Vec<_>>().join(", ");
            format!("takes ({}), but {} has ({})", list(&narrow), wide.name, list(&wide.operands))
        } else if ties(quarter.constraints(), &narrow) != ties(record.string("Constraints"), &wide.operands) {
            format!(
                "has the constraints \"{}\", but {} has \"{}\"",
                quarter.constraints(),
                wide.name,
                record.string("Constraints")
            )
        } else {
            return None;
        };
        Some(
            Diagnostic::error(
                "expansion-operands",
                format!("{} does not fit its expansion, {}", wide.name, quarter.name()),
            )
            .label(self.span(&wide.location, quarter.name()), problem)
            .help("operands pass one for one: VR2048 as VR512, i2048mem as 512 bits of memory, and the rest unchanged"),
        )
    }

    fn fits(&self, wide: &str, quarter: &str) -> bool {
        let is = |name, class| self.records.get(name).is_some_and(|record| record.is(class));
        if is(wide, "X86MemOperand") || is(quarter, "X86MemOperand") {
            let widths = self.memory_bits(wide).zip(self.memory_bits(quarter));
            return is(wide, "X86MemOperand") == is(quarter, "X86MemOperand")
                && widths.is_none_or(|(wide, quarter)| wide == quarter || wide == 4 * quarter);
        }
        match wide {
            "VR2048" => quarter == "VR512",
            _ => wide == quarter || is(wide, "Operand") && is(quarter, "Operand"),
        }
    }

    /// The quarters either share one small operand or tile a wide one.
    fn offsets_fit(&self, wide: &Instruction, record: Record, quarter: StockInstruction) -> Option<Diagnostic> {
        let width = |operands: &[Dag]| operands.iter().find_map(|operand| self.memory_bits(&operand.head));
        let (whole, part) = width(&wide.operands).zip(width(&quarter.operands()))?;
        let step = if whole == part { 0 } else { part / 8 };
        let expected = format!("{:?}", [0, step, 2 * step, 3 * step]);
        let offsets = record.raw("QuarterOffsets");
        (offsets != expected).then(|| {
            Diagnostic::error(
                "memory-width",
                format!("{}'s quarters do not cover its {whole}-bit memory operand", wide.name),
            )
            .label(
                self.span(&wide.location, &wide.name),
                format!("{} accesses {part} bits, at the offsets {offsets}", quarter.name()),
            )
            .help(format!("use an operand of the width that it accesses, or `let QuarterOffsets = {expected}`"))
        })
    }

    fn features_fit(&self, wide: &Instruction, quarter: StockInstruction) -> Option<Diagnostic> {
        // A type that needs a feature guards every pattern on it.
        let own = self.isa.patterns.iter().find(|pattern| pattern.location == wide.location);
        let ty = own.and_then(|pattern| pattern.alternatives.first()?.action_value().ty.as_deref());
        let given: Vec<_> = wide.predicates.iter().chain(self.type_predicates(ty)).collect();
        let unmet = Some(self.unmet(quarter.predicates(), &given)).filter(|unmet| !unmet.is_empty())?;
        Some(
            Diagnostic::error(
                "expansion-features",
                format!("{} can be selected on a CPU that cannot run {}", wide.name, quarter.name()),
            )
            .label(
                self.span(&wide.location, quarter.name()),
                format!("needs {}; +vr2048 implies avx512f only", self.flags_of(&unmet)),
            )
            .help(format!(
                "put `let Predicates = [{}] in` before it; other CPUs then split the operation",
                unmet.join(", ")
            )),
        )
    }
}

/// The positions of the operands that `$a = $b` constraints tie.
fn ties(constraints: &str, operands: &[Dag]) -> Vec<usize> {
    let tied = constraints
        .split(',')
        .filter(|constraint| constraint.contains('='))
        .flat_map(|tie| tie.split(|c| !is_name_char(c)));
    let mut positions: Vec<_> =
        tied.filter_map(|name| operands.iter().position(|operand| operand.name.as_deref() == Some(name))).collect();
    positions.sort_unstable();
    positions
}
