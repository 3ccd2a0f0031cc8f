// Written by `jarvis setup`, and removed by `jarvis teardown`. It tells Jarvis what this agent does, and takes the
// user's orders from it. It never waits for the daemon, and is silent when Jarvis is away or has been deleted.
import { spawnSync } from 'node:child_process'
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs'
import { connect } from 'node:net'

const JARVIS = __JARVIS__
const HOOK_MS = 2000
const RETRY_MS = 2000
const IS_RUN = Boolean(process.env.JARVIS_RUN)

/** Leave an event in Jarvis's spool. Waiting for the hook keeps events in order, and loses none when the agent exits. */
function report(event, payload) {
  try {
    if (!existsSync(JARVIS.hook)) return
    const options = { input: JSON.stringify(payload), stdio: ['pipe', 'ignore', 'ignore'], timeout: HOOK_MS, cwd: '/' }
    spawnSync(JARVIS.hook, [JARVIS.harness, event, '--from-agent'], options)
  } catch {}
}

/** Return a handler that cannot fail, since the agent would show the error or stop its turn. */
function harmless(handler) {
  return async (...given) => {
    try {
      await handler(...given)
    } catch {}
  }
}

/** Return whether the terminal is still there, which tells quitting from closing the window. */
function hasTerminal() {
  try {
    closeSync(openSync('/dev/tty', 'r'))
    return true
  } catch {
    return false
  }
}

function commandLine(pid) {
  if (process.platform === 'linux') return readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0')
  return spawnSync('ps', ['-o', 'args=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim().split(' ')
}

/** Send the daemon a message, and return its answer. An HTTP client would heed the agent's proxy settings. */
function call(message, signal) {
  return new Promise((resolve, reject) => {
    const body = JSON.stringify(message)
    const chunks = []
    const socket = connect(JARVIS.socket)
    const hangUp = () => socket.destroy()
    signal?.addEventListener('abort', hangUp)
    socket.unref()
    socket.on('error', reject)
    socket.on('data', (chunk) => chunks.push(chunk))
    socket.on('close', () => {
      signal?.removeEventListener('abort', hangUp)
      const [head, answer] = Buffer.concat(chunks).toString().split('\r\n\r\n')
      if (/^HTTP\S+ 200/.test(head)) resolve(answer)
      else reject(new Error(head))
    })
    const head = [
      `POST /api/plugins/${JARVIS.harness} HTTP/1.0`,
      'Host: jarvis',
      'Content-Type: application/json',
      `Content-Length: ${Buffer.byteLength(body)}`,
    ]
    socket.write(`${head.join('\r\n')}\r\n\r\n${body}`)
  }).then(JSON.parse)
}

async function carryOut(order, handlers) {
  let outcome
  try {
    // The agent was suspended meanwhile, and the user has been told that the order failed.
    if (Date.now() / 1000 > order.expires) return
    if (!Object.hasOwn(handlers, order.do)) throw new Error("Jarvis's script in it is out of date, so restart it")
    outcome = await handlers[order.do](order)
  } catch (error) {
    outcome = { error: String(error?.message ?? error) }
  }
  await call({ ...outcome, done: order.id }).catch(() => {})
}

/** Long-poll for orders until `signal` aborts, and give each to the handler of its name. Each poll sends `about`. */
async function takeOrders(handlers, { about = {}, signal } = {}) {
  while (!signal?.aborted) {
    try {
      const order = await call(about, signal)
      if (order?.superseded) return
      if (order) void carryOut(order, handlers)
    } catch {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS).unref())
    }
  }
}
