// Broken files, and keys that were ignored, as problems.
import { Diagnostic, DiagnosticSeverity, Disposable, languages, Range, type Uri } from "vscode";
import { faultOf, type OpenProject, uriOf } from "../projects";
import { onChange, state } from "../state";
import { plain } from "../text";

const END_OF_LINE = 10_000;

export function diagnostics(): Disposable {
  const collection = languages.createDiagnosticCollection("jarvis");
  const following = onChange(["projects"], () => {
    collection.clear();
    collection.set(state.projects.flatMap(problemsOf));
  });
  return Disposable.from(collection, following);
}

function problemsOf(project: OpenProject): [Uri, Diagnostic[]][] {
  function problem(file: string, line: number, text: string, severity: DiagnosticSeverity): [Uri, Diagnostic[]] {
    const diagnostic = new Diagnostic(new Range(line - 1, 0, line - 1, END_OF_LINE), plain(text), severity);
    return [uriOf(project, file), [Object.assign(diagnostic, { source: "Jarvis" })]];
  }

  const errors = [...project.brokenAgents, ...project.brokenTodos].map((broken) => {
    const { line, reason } = faultOf(broken);
    return problem(broken.file, line, reason, DiagnosticSeverity.Error);
  });
  const warnings = project.agents.flatMap(({ file, warnings }) =>
    warnings.map((text) => problem(file, 1, text, DiagnosticSeverity.Warning)),
  );
  return [...errors, ...warnings];
}
