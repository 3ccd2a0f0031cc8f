// Markdown tokens become Preact nodes, so nothing that an agent writes is ever parsed as markup.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { Code, Diff } from "./Code";
import { reveal, revealAll } from "./reveal";

const PARSED_CHARACTERS = 100_000;
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&nbsp;": "\u00a0" };

export function Markdown({ text }: { text: string }) {
  return useMemo(() => <div class="prose">{parsed(text) ?? <p class="verbatim">{reveal(text)}</p>}</div>, [text]);
}

function parsed(text: string): ComponentChildren {
  try {
    return text.length <= PARSED_CHARACTERS ? nodes(Lexer.lex(text, { gfm: true, breaks: true })) : null;
  } catch {
    return null; // nested past the depth of the stack
  }
}

const nodes = (tokens: Token[]): ComponentChildren => tokens.map((token) => node(token as MarkedToken));

function node(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return <p>{nodes(token.tokens)}</p>;
    case "heading":
      return token.depth < 3 ? <h3>{nodes(token.tokens)}</h3> : <h4>{nodes(token.tokens)}</h4>;
    case "blockquote":
    case "strong":
    case "em":
    case "del": {
      const Tag = token.type;
      return <Tag>{nodes(token.tokens)}</Tag>;
    }
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "code": {
      const language = token.lang?.split(/\s/)[0];
      return language === "diff" ? <Diff text={token.text} /> : <Code text={token.text} language={language} />;
    }
    case "codespan":
      return <code>{revealAll(token.text)}</code>;
    case "list": {
      const items = token.items.map((item) => <li>{nodes(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token);
    case "link":
      return link(token.href, nodes(token.tokens));
    case "image":
      return link(token.href, reveal(token.text || token.href));
    case "escape":
      return token.text;
    case "text":
      return token.tokens
        ? nodes(token.tokens)
        : reveal(token.text.replace(/&\w+;/g, (name) => ENTITIES[name] ?? name));
    default:
      return <span class="verbatim">{reveal(token.raw)}</span>;
  }
}

function link(address: string, label: ComponentChildren): ComponentChildren {
  if (!/^https?:\/\//i.test(address)) return <span title={address}>{label}</span>;
  return (
    <a href={address} title={address} target="_blank" rel="noreferrer noopener">
      {label}
    </a>
  );
}

function table({ header, rows }: Tokens.Table): ComponentChildren {
  const row = (cells: Tokens.TableCell[], Cell: "th" | "td") => (
    <tr>
      {cells.map((cell) => (
        <Cell class={cell.align ?? undefined}>{nodes(cell.tokens)}</Cell>
      ))}
    </tr>
  );
  return (
    <table>
      <thead>{row(header, "th")}</thead>
      <tbody>{rows.map((cells) => row(cells, "td"))}</tbody>
    </table>
  );
}
