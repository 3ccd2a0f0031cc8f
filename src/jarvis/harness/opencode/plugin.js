// OpenCode's plugin. One process can hold many sessions, in several folders, and each folder has a client of its own.
import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { isMainThread } from 'node:worker_threads'

// The terminal runs its server in a worker thread. Every other command runs it in the main one.
const IS_TERMINAL = !isMainThread
const IS_HEADLESS = isMainThread && process.argv.includes('run')
const DATA = resolve(process.env.XDG_DATA_HOME || `${homedir()}/.local/share`, 'opencode')
const DATABASE = resolve(DATA, process.env.OPENCODE_DB || 'opencode.db')
const UNTITLED = /^(New|Child) session - \d{4}-/

const sessions = new Map()
let hasLoaded = false
let queue = Promise.resolve()

/** Return a handler that runs after those before it, and that OpenCode does not wait for. */
function inOrder(handler) {
  return async (...given) => {
    queue = queue.then(() => harmless(handler)(...given))
  }
}

async function request(client, method, url, body) {
  const { data, error } = await client._client[method]({ url, body, headers: { 'Content-Type': 'application/json' } })
  if (error) throw new Error(error.data?.message ?? error.message ?? JSON.stringify(error))
  return data
}

async function sessionFor(client, id) {
  if (!sessions.has(id)) {
    const info = await request(client, 'get', `/session/${id}`)
    const parent = info.parentID && (await sessionFor(client, info.parentID))
    sessions.set(id, { info, root: parent && (parent.root ?? parent), calls: new Map() })
  }
  return Object.assign(sessions.get(id), { client })
}

/** Report an event. That of a subagent belongs to the session that the user started. */
function tell(session, event, details) {
  const { id, directory, title } = (session.root ?? session).info
  report(event, {
    session_id: id,
    agent_id: session.root && session.info.id,
    cwd: directory,
    title: UNTITLED.test(title) ? undefined : title,
    headless: IS_HEADLESS,
    transcript_path: `${DATABASE}/${id}`,
    ...details,
  })
}

function open(session) {
  session.isOpen = true
  tell(session, 'SessionStart', { model: session.info.model?.id })
}

function close(session, byUser) {
  session.isOpen = false
  tell(session, 'SessionEnd', { by_user: byUser })
}

/** End the sessions that the terminal has left for this one. OpenCode has no event for that. */
function leaveOthers(shown) {
  for (const other of sessions.values()) {
    if (other !== shown && other.isOpen && !other.turn) close(other, true)
  }
}

function beginTurn(session, details) {
  session.turn ??= {}
  if (session.root) {
    const { id, agent, title } = session.info
    const message = title.replace(/ \(@\S+ subagent\)$/, '')
    tell(session, 'SubagentStart', { agent_type: agent, message, agent_transcript_path: `${DATABASE}/${id}` })
    return
  }
  session.isOpen = true
  tell(session, 'UserPromptSubmit', details)
}

function fail(session, { name, data }) {
  tell(session, 'StopFailure', { message: data?.message ?? name, limit: data?.statusCode === 429 })
}

function endTurn(session) {
  const { error, message, texts } = session.turn
  session.turn = undefined
  session.calls.clear()
  if (session.root) {
    tell(session, 'SubagentStop')
  } else if (error && error.name !== 'MessageAbortedError') {
    fail(session, error)
  } else if (error || !message?.finish || message.finish === 'tool-calls' || message.summary) {
    tell(session, 'Interrupt') // by Esc or a rejected dialog; or the turn was no prompt, and has no answer
  } else {
    const { input, cache } = message.tokens
    const answer = [...texts.values()].join('\n\n')
    tell(session, 'Stop', { message: answer, context_tokens: input + cache.read + cache.write })
  }
}

function prompted(session, { message, parts }) {
  if (IS_TERMINAL && !session.root && !session.awaitsReply) leaveOthers(session)
  session.awaitsReply = false
  const typed = parts.filter((part) => part.type === 'text' && !part.synthetic).map((part) => part.text)
  beginTurn(session, { prompt: typed.join('\n') || undefined, model: message.model.modelID, effort: message.model.variant })
}

function toolStarted(session, { tool, callID }, { args }) {
  const details = { tool_use_id: callID, tool_name: tool, tool_input: args }
  session.calls.set(callID, details)
  tell(session, 'PreToolUse', details)
}

function asked(session, request) {
  tell(session, 'Asked', { request, ...session.calls.get(request.tool?.callID) })
}

function resolved(session, { requestID }) {
  tell(session, 'Resolved', { request_id: requestID })
}

const EVENTS = {
  'session.created'(session) {
    if (session.root) return
    if (IS_TERMINAL) leaveOthers(session)
    open(session)
  },
  'session.updated'(session, { info }) {
    const isRenamed = info.title !== session.info.title
    session.info = info
    if (isRenamed && session.isOpen) tell(session, 'Described')
  },
  'session.deleted'(session) {
    if (session.isOpen) close(session, true)
    sessions.delete(session.info.id)
  },
  'session.status'(session, { status }) {
    if (status.type === 'idle') {
      if (session.turn) endTurn(session)
    } else if (!session.turn) {
      beginTurn(session)
    } else if (status.type === 'retry' && !session.root) {
      tell(session, 'Activity', { message: `Retrying: ${status.message}` })
    }
  },
  'session.error'(session, { error }) {
    // It may yet recover, as by compacting, so an error counts only if the turn ends with it.
    if (session.turn) session.turn.error = error
    else if (session.isOpen && error.name !== 'MessageAbortedError') fail(session, error)
  },
  'message.updated'(session, { info }) {
    if (!session.turn || info.role !== 'assistant') return
    if (info.id === session.turn.message?.id) session.turn.message = info
    else if (!info.time.completed) session.turn = { message: info, texts: new Map() }
  },
  'message.part.updated'(session, { part }) {
    if (part.type === 'text' && part.messageID === session.turn?.message?.id) session.turn.texts.set(part.id, part.text)
    const started = session.calls.get(part.callID)
    if (started && ['completed', 'error'].includes(part.state.status)) {
      session.calls.delete(part.callID)
      tell(session, 'PostToolUse', { ...started, failed: part.state.status === 'error' })
    }
  },
  'todo.updated'(session, { todos }) {
    const kept = todos.filter(({ status }) => ['pending', 'in_progress', 'completed'].includes(status))
    const tasks = kept.map(({ content, status }, index) => ({ id: String(index + 1), text: content, status }))
    if (session.isOpen) tell(session, 'Described', { tasks })
  },
  'permission.asked': asked,
  'question.asked': asked,
  'permission.replied': resolved,
  'question.replied': resolved,
  'question.rejected': resolved,
}

/** Report the session that the terminal was opened with. No event tells of it until its next prompt. */
async function openResumed(client) {
  // A worker thread is not given the arguments.
  const words = commandLine(process.pid).flatMap((word) => word.split(/(?<=^--session)=/))
  if (words.includes('--fork')) return
  let id = words.find((_, index) => ['-s', '--session'].includes(words[index - 1]))
  if (!id && (words.includes('-c') || words.includes('--continue'))) {
    id = (await request(client, 'get', '/session?roots=true&limit=1'))[0]?.id
  }
  if (id) open(await sessionFor(client, id))
}

function ordered({ session }) {
  if (!sessions.get(session)?.isOpen) throw new Error('the session is no longer open')
  return sessions.get(session)
}

/** Reject what a session and its subagents have asked. An abort alone would leave those dialogs on the screen. */
async function closeDialogs(session) {
  const isOwn = ({ sessionID }) => [sessions.get(sessionID), sessions.get(sessionID)?.root].includes(session)
  const post = harmless((url, body) => request(session.client, 'post', url, body)) // rejecting one may close the rest
  for (const { id } of (await request(session.client, 'get', '/permission')).filter(isOwn)) {
    await post(`/permission/${id}/reply`, { reply: 'reject' })
  }
  for (const { id } of (await request(session.client, 'get', '/question')).filter(isOwn)) {
    await post(`/question/${id}/reject`, {})
  }
}

const ORDERS = {
  check(order) {
    return { busy: Boolean(ordered(order).turn) }
  },
  async submit(order) {
    const session = ordered(order)
    if (session.turn) return { busy: true }
    // Without these, a session that only plans would go back to the default agent, which edits.
    const { agent, model } = session.info
    session.awaitsReply = true
    await request(session.client, 'post', `/session/${order.session}/prompt_async`, {
      agent,
      model: model && { providerID: model.providerID, modelID: model.id },
      variant: model?.variant === 'default' ? undefined : model?.variant,
      parts: [{ type: 'text', text: order.text }],
    })
  },
  async abort(order) {
    const session = ordered(order)
    await request(session.client, 'post', `/session/${order.session}/abort`)
    await harmless(closeDialogs)(session)
    // A turn has been seen to go on after its subagent was stopped.
    await queue
    if (session.turn) await request(session.client, 'post', `/session/${order.session}/abort`)
  },
  async answer(order) {
    await request(ordered(order).client, 'post', order.url, order.body)
  },
}

export const Jarvis = async ({ client, directory }) => {
  if (IS_RUN) return {}
  if (!hasLoaded && !IS_HEADLESS) {
    void takeOrders(ORDERS)
    if (IS_TERMINAL) void inOrder(openResumed)(client)
  }
  hasLoaded = true
  // A change of its settings disposes of the plugin and loads it again.
  for (const session of sessions.values()) {
    if (session.wasOpenIn !== directory) continue
    open(Object.assign(session, { client, wasOpenIn: undefined }))
  }
  return {
    'chat.message': inOrder(async (input, output) => prompted(await sessionFor(client, input.sessionID), output)),
    'tool.execute.before': inOrder(async (input, output) => {
      toolStarted(await sessionFor(client, input.sessionID), input, output)
    }),
    event: inOrder(async ({ event: { type, properties } }) => {
      if (!Object.hasOwn(EVENTS, type)) return
      const id = properties.sessionID ?? properties.part?.sessionID ?? properties.info?.sessionID ?? properties.info?.id
      if (id) EVENTS[type](await sessionFor(client, id), properties)
    }),
    dispose: harmless(async () => {
      await queue
      for (const session of sessions.values()) {
        if (session.client !== client || !session.isOpen) continue
        Object.assign(session, { turn: undefined, wasOpenIn: directory })
        close(session, hasTerminal())
      }
    }),
  }
}
