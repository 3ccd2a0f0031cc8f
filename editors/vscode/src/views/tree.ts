// What the tree views share.
import { basename } from "node:path";
import {
  type Command,
  Disposable,
  EventEmitter,
  Range,
  ThemeColor,
  ThemeIcon,
  TreeItem,
  TreeItemCollapsibleState,
  type TreeView,
  window,
} from "vscode";
import { faultOf, type OpenProject, uriOf } from "../projects";
import { onChange, state } from "../state";
import { oneLine, plain } from "../text";
import type { Agent, Broken, InboxItem, Run, Session, Todo } from "../types";

/** What a command is about. A row hands it over; from the palette, the command asks. */
export interface Target {
  project?: OpenProject;
  agent?: Agent;
  todo?: Todo;
  run?: Run;
  item?: InboxItem;
  session?: Session;
}

export interface Row extends Target {
  id?: string;
  label: string;
  description?: string;
  tooltip?: string;
  icon?: ThemeIcon;
  /** Words that the menus in package.json match. */
  context?: string;
  command?: Command;
  children?: Row[];
  collapsed?: boolean;
}

export function tree(
  name: string,
  parts: Parameters<typeof onChange>[0],
  rows: () => Row[],
  decorate?: (view: TreeView<Row>) => void,
): Disposable {
  const redraw = new EventEmitter<void>();
  const view = window.createTreeView<Row>(`jarvis.${name}`, {
    treeDataProvider: {
      onDidChangeTreeData: redraw.event,
      getChildren: (row) => (row ? row.children : rows()),
      getTreeItem: itemOf,
    },
  });
  const following = onChange(parts, () => {
    redraw.fire();
    decorate?.(view);
  });
  return Disposable.from(view, redraw, following);
}

/** Projects get rows of their own only when there are several. */
export function byProject(rows: (project: OpenProject) => Row[]): () => Row[] {
  return () => {
    const groups = state.projects.map((project) => ({
      id: project.path,
      label: project.name,
      icon: icon("root-folder"),
      children: rows(project),
    }));
    return groups.length === 1 ? groups[0]!.children : groups.filter((group) => group.children.length);
  };
}

export function icon(name: string, colour?: string): ThemeIcon {
  return new ThemeIcon(name, colour ? new ThemeColor(colour) : undefined);
}

export function opening(project: OpenProject, file: string, line = 1): Command {
  const selection = new Range(line - 1, 0, line - 1, 0);
  return { title: "Open", command: "vscode.open", arguments: [uriOf(project, file), { selection }] };
}

export function brokenRow(project: OpenProject, broken: Broken): Row {
  const { line, reason } = faultOf(broken);
  return {
    label: basename(broken.file),
    description: `line ${line}: ${reason}`,
    tooltip: broken.message,
    icon: icon("warning", "list.warningForeground"),
    command: opening(project, broken.file, line),
  };
}

function itemOf(row: Row): TreeItem {
  const { None, Collapsed, Expanded } = TreeItemCollapsibleState;
  const item = new TreeItem(oneLine(row.label), row.children?.length ? (row.collapsed ? Collapsed : Expanded) : None);
  return Object.assign(item, {
    id: row.id,
    description: oneLine(row.description ?? ""),
    tooltip: plain((row.tooltip || row.label).slice(0, 2000)),
    iconPath: row.icon,
    contextValue: row.context,
    command: row.command,
    accessibilityInformation: { label: oneLine([row.label, row.description].filter(Boolean).join(", ")) },
  });
}
