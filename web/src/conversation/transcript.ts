// The loaded part of a conversation, in blocks. A block keeps its identity until it changes, so old ones never redraw.
import type { Message, Page } from "../api/generated";

export const BLOCK_MESSAGES = 50;

export interface Entry {
  message: Message;
  /** Of a tool call. */
  result?: Message;
}

export interface Block {
  key: number;
  entries: Entry[];
}

export interface Transcript {
  blocks: Block[];
  start: number;
  end: number;
}

export const opened = (page: Page): Transcript => withLater({ blocks: [], start: page.start, end: page.start }, page);

export function withLater(transcript: Transcript, page: Page): Transcript {
  const blocks = [...transcript.blocks];
  for (const message of page.messages) {
    if (attach(blocks, message)) continue;
    const last = blocks.at(-1);
    if (last && last.entries.length < BLOCK_MESSAGES) {
      blocks[blocks.length - 1] = { ...last, entries: [...last.entries, { message }] };
    } else blocks.push({ key: (last?.key ?? 0) + 1, entries: [{ message }] });
  }
  return { ...transcript, blocks, end: page.end };
}

export function withEarlier(transcript: Transcript, page: Page): Transcript {
  const earlier = opened(page).blocks;
  const [first, ...rest] = transcript.blocks;
  // A page can begin between a call and its result.
  const kept = first ? [{ ...first, entries: first.entries.filter(({ message }) => !attach(earlier, message)) }] : [];
  const renumbered = earlier.map((block, index) => ({ ...block, key: (first?.key ?? 0) - earlier.length + index }));
  return { ...transcript, blocks: [...renumbered, ...kept, ...rest], start: page.start };
}

/** If the message is the result of a call in these blocks, puts it with that call. */
function attach(blocks: Block[], result: Message): boolean {
  if (result.role !== "result" || !result.call) return false;
  const awaits = (entry: Entry) => entry.message.role === "tool" && entry.message.call === result.call && !entry.result;
  const index = blocks.findLastIndex((block) => block.entries.some(awaits));
  const block = blocks[index];
  if (!block) return false;
  blocks[index] = { ...block, entries: block.entries.map((entry) => (awaits(entry) ? { ...entry, result } : entry)) };
  return true;
}
