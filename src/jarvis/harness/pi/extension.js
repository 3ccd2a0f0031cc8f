// pi's extension. pi loads it afresh for each session, and a process has one session at a time.

function textOf(content) {
  if (typeof content === 'string') return content
  const blocks = content.filter((block) => block.type === 'text')
  return blocks.map((block) => block.text).join('\n')
}

export default function (pi) {
  if (IS_RUN) return
  const calls = new Map()
  let listening
  let answer

  function tell(ctx, event, details) {
    report(event, {
      session_id: ctx.sessionManager.getSessionId(),
      cwd: ctx.cwd,
      transcript_path: ctx.sessionManager.getSessionFile(),
      title: ctx.sessionManager.getSessionName(),
      model: ctx.model?.id,
      effort: ctx.model?.reasoning ? ctx.thinkingLevel : undefined,
      headless: ctx.mode !== 'tui',
      ...details,
    })
  }

  function ordersFor(ctx) {
    function isBusy(order) {
      if (order.session !== ctx.sessionManager.getSessionId()) {
        throw new Error('the terminal has moved on to another session')
      }
      return !ctx.isIdle()
    }
    return {
      check: (order) => ({ busy: isBusy(order) }),
      submit(order) {
        if (isBusy(order)) return { busy: true }
        pi.sendUserMessage(order.text)
      },
      abort(order) {
        if (isBusy(order)) ctx.abort()
      },
    }
  }

  function on(event, handler) {
    pi.on(event, harmless(handler))
  }

  on('session_start', (event, ctx) => {
    if (event.reason === 'reload') tell(ctx, 'Described')
    else tell(ctx, 'SessionStart')
    if (ctx.mode !== 'tui') return
    listening?.abort()
    listening = new AbortController()
    void takeOrders(ordersFor(ctx), { signal: listening.signal })
  })
  on('session_shutdown', (event, ctx) => {
    listening?.abort()
    if (event.reason !== 'reload') tell(ctx, 'SessionEnd', { by_user: hasTerminal() })
  })
  for (const change of ['session_info_changed', 'model_select', 'thinking_level_select']) {
    on(change, (_, ctx) => tell(ctx, 'Described'))
  }
  on('agent_start', (_, ctx) => {
    answer = undefined
    tell(ctx, 'UserPromptSubmit')
  })
  on('message_end', ({ message }, ctx) => {
    if (message.role === 'user') tell(ctx, 'UserPromptSubmit', { prompt: textOf(message.content) })
    if (message.role === 'assistant') answer = message
  })
  on('tool_execution_start', ({ toolCallId, toolName, args }, ctx) => {
    calls.set(toolCallId, { tool_use_id: toolCallId, tool_name: toolName, tool_input: args })
    tell(ctx, 'PreToolUse', calls.get(toolCallId))
  })
  on('tool_execution_end', ({ toolCallId, isError }, ctx) => {
    tell(ctx, 'PostToolUse', { ...calls.get(toolCallId), failed: isError })
    calls.delete(toolCallId)
  })
  on('ui_prompt_start', ({ title }, ctx) => tell(ctx, 'DialogOpen', { message: title }))
  on('ui_prompt_end', (_, ctx) => tell(ctx, ctx.isIdle() ? 'Idle' : 'DialogClose'))
  on('agent_settled', ({ aborted }, ctx) => {
    const usage = ctx.getContextUsage()
    const context = { context_tokens: usage?.tokens, context_window: usage?.contextWindow }
    if (aborted || !answer || answer.stopReason === 'aborted') {
      tell(ctx, 'Interrupt', context)
    } else if (answer.stopReason === 'error') {
      tell(ctx, 'StopFailure', { message: answer.errorMessage, limit: /^429\b/.test(answer.errorMessage) })
    } else {
      tell(ctx, 'Stop', { ...context, message: textOf(answer.content) })
    }
  })
}
