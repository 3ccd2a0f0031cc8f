import type { SpendRow } from "../api/generated";

const COUNTS = ["requests", "input", "output", "cache_read", "cache_write_5m", "cache_write_1h"] as const;

/** A name that a spreadsheet would run as a formula is marked as text. */
const cell = (text = "") => `"${text.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"`;

export function saveAsCsv(by: string, rows: SpendRow[]): void {
  const header = [by, "of_project", "of_agent", ...COUNTS, "cost_usd", "unpriced_requests"];
  const lines = rows.map((row) => [
    ...[row.key, row.project, row.harness].map(cell),
    ...COUNTS.map((name) => row[name]),
    row.cost_usd ?? "",
    row.unpriced_requests,
  ]);
  // The byte order mark makes Excel read the file as UTF-8.
  const text = `\ufeff${[header, ...lines].map((line) => line.join(",")).join("\r\n")}\r\n`;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = `usage-by-${by}.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
