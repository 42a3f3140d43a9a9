//! A complaint about a place in a `.td` file, and its one renderer.

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
}

/// A stretch of one line of source. Lines and columns count from 1, columns in bytes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Span {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub length: usize,
    /// The whole line.
    pub excerpt: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Label {
    #[serde(flatten)]
    pub span: Span,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    /// A stable name for this kind of complaint. `docs/check.md` lists them.
    pub code: &'static str,
    pub message: String,
    /// The culprit first, then what it affects.
    pub labels: Vec<Label>,
    pub help: Vec<String>,
}

impl Diagnostic {
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, code, message: message.into(), labels: Vec::new(), help: Vec::new() }
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    pub fn label(mut self, span: Option<Span>, text: impl Into<String>) -> Self {
        self.labels.extend(span.map(|span| Label { span, text: text.into() }));
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help.push(text.into());
        self
    }

    fn render(&self, renderer: &Renderer) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let snippets = self.labels.iter().enumerate().map(|(index, Label { span, text })| {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let start = span.column.saturating_sub(1);
            let range = start..start + span.length;
            let range = if span.excerpt.get(range.clone()).is_some() { range } else { 0..span.excerpt.len() };
            let label = (!text.is_empty()).then_some(text.as_str());
            Snippet::source(&span.excerpt)
                .line_start(span.line)
                .path(&span.file)
                .annotation(kind.span(range).label(label))
        });
        let help = self.help.iter().map(|text| Level::HELP.message(text));
        renderer.render(&[level.primary_title(&self.message).id(self.code).elements(snippets).elements(help)])
    }
}

/// Everything that is wrong with a `.td` folder. Displays as a compiler's errors do.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Diagnostics(pub(crate) Vec<Diagnostic>);

impl Diagnostics {
    /// With colours, for a stream that strips them where they are unwanted.
    pub(crate) fn styled(&self) -> String {
        self.render(&Renderer::styled())
    }

    fn render(&self, renderer: &Renderer) -> String {
        let rendered: Vec<_> = self.0.iter().map(|diagnostic| diagnostic.render(renderer)).collect();
        rendered.join("\n\n")
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}
