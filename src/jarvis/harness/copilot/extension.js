// Copilot CLI's extension, which only takes orders, since hooks and the transcript tell Jarvis the rest. Copilot runs
// it in a child process for each session, and only while its experimental features are on.
import { joinSession } from '@github/copilot-sdk/extension'

const HEADLESS = /^(-p|--prompt|--acp|--server|--headless)(=|$)/

function isWanted() {
  if (IS_RUN || !existsSync(JARVIS.hook)) return false
  return !commandLine(process.ppid).some((word) => HEADLESS.test(word))
}

function settled({ success }) {
  if (!success) throw new Error('the request is no longer open')
}

async function serve() {
  // Copilot asks the user whether this extension may answer requests. Giving no result leaves the dialog open.
  const session = await joinSession({ onPermissionRequest: () => ({ kind: 'no-result' }) })
  const forms = new Map()
  let isBusy = false
  session.on(({ type, data, agentId }) => {
    if (type === 'assistant.turn_start' && !agentId) isBusy = true
    if (type === 'elicitation.requested') forms.set(data.toolCallId, data.requestId)
    if (type === 'tool.execution_complete') forms.delete(data.toolCallId)
    if (type === 'session.idle') isBusy = false
  })
  const orders = {
    check: () => ({ busy: isBusy }),
    async submit({ text }) {
      if (isBusy) return { busy: true }
      await session.send({ prompt: text })
    },
    async abort() {
      await session.abort()
    },
    async permit({ key, result }) {
      settled(await session.rpc.permissions.handlePendingPermissionRequest({ requestId: key, result }))
    },
    async fill({ key, result }) {
      settled({ success: forms.has(key) })
      settled(await session.rpc.ui.handlePendingElicitation({ requestId: forms.get(key), result }))
    },
  }
  void takeOrders(orders, { about: { session: session.sessionId } })
}

// Copilot reports an extension that does not join as having failed.
if (isWanted()) await serve()
else await joinSession({})
