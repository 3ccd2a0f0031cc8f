// Takes the user's orders from the Jarvis daemon, by long-polling its socket. It is silent while the daemon is away.
const SOCKET = "__JARVIS_SOCKET__"
const POLL_MS = 600000
const RETRY_MS = 2000
const COMMAND_MS = 4000

let turnId
let limitMenuIsDue = false
// /model and /effort would also save the choice as the user's default, so each request is rewritten instead.
let override = {}

async function tell($, message, timeoutMs = 1000) {
  const init = { method: 'POST', socketPath: SOCKET, body: JSON.stringify(message), timeoutMs }
  const response = await $.http.fetch('http://jarvis/api/plugins/claude', init)
  if (!response.ok) throw new Error(response.text)
  return JSON.parse(response.text)
}

// No hook says how large the window is until the turn has ended.
async function tellContextWindow($) {
  const { context } = await $.session.usage()
  await tell($, { done: 0, context_window: context.window })
}

function setOverride($, next) {
  override = next
  const parts = [override.model, override.effort && `${override.effort} effort`].filter(Boolean)
  $.ui.status(parts.length ? `This session uses ${parts.join(', ')}` : undefined)
}

async function obey($, order) {
  if (order.session !== (await $.session.id())) throw new Error('the terminal has moved on to another session')
  switch (order.do) {
    case 'check':
      return { busy: turnId !== undefined }
    case 'submit': {
      if (turnId !== undefined) return { busy: true }
      const result = await Promise.race([$.prompt.submit({ text: order.text, asUser: true }), after($, COMMAND_MS)])
      if (result?.drop) throw new Error(result.drop)
      return {}
    }
    case 'abort':
      if (turnId === undefined) throw new Error('only background subagents are running; stop them in the terminal')
      await $.turn.abort({ turnId })
      return {}
    case 'command': {
      const result = await Promise.race([$.command.run({ command: order.name, args: order.args }), after($, COMMAND_MS)])
      return { finished: result !== undefined, text: result?.text }
    }
    case 'configure':
      setOverride($, { ...override, ...order.override })
      return {}
    case 'menu':
      return { commands: (await $.command.list()).map(({ name, description }) => ({ name, description })) }
    default:
      throw new Error('its plugin is older than Jarvis; run /reload-plugins in it')
  }
}

function after($, ms) {
  return new Promise((resolve) => $.clock.after(ms, () => resolve(undefined)))
}

async function carryOut($, order) {
  const outcome = await obey($, order).catch((error) => ({ error: String(error?.message ?? error) }))
  await tell($, { done: order.id, ...outcome }, COMMAND_MS).catch(() => {})
}

async function poll($) {
  let pause = 1
  try {
    const order = await tell($, { override }, POLL_MS)
    if (order?.superseded) return
    if (order) void carryOut($, order)
  } catch {
    pause = RETRY_MS
  }
  $.clock.after(pause, () => poll($))
}

export function register(on) {
  on('session.start', ($, e, next) => {
    if (e.isInteractive) $.clock.after(1, () => poll($))
    return next(e)
  })
  on('turn.start', ($, e, next) => {
    if (e.agentId === undefined) {
      turnId = e.turnId
      limitMenuIsDue = true
      void tellContextWindow($).catch(() => {})
    }
    return next(e)
  })
  on('turn.complete', ($, e, next) => {
    if (e.turnId === turnId) turnId = undefined
    return next(e)
  })
  on('turn.step', async function* ($, e, next) {
    return yield* next(e.agentId === undefined ? { ...e, ...override } : e)
  })
  on('session.measure', ($, e, next) => {
    void tell($, { done: 0, measures: e.rateLimits }).catch(() => {})
    return next(e)
  })
  on('command.run', async ($, e, next) => {
    // This menu would hold back the resume that the user asked Jarvis for, and Jarvis presses no key in it.
    if (e.command === 'rate-limit-options' && limitMenuIsDue) {
      limitMenuIsDue = false
      if ((await tell($, { done: 0 }).catch(() => null))?.resumes) {
        return { text: 'Jarvis resumes this session after the reset. /rate-limit-options has the other choices.' }
      }
    }
    if (e.command in override) {
      const { [e.command]: _, ...rest } = override // the user's own /model or /effort takes over again
      setOverride($, rest)
      void tell($, { done: 0, override }).catch(() => {})
    }
    return next(e)
  })
}
