export default function (pi) {
  const session = `pi${process.pid}t${Date.now()}`;
  pi.on("tool_call", async (call, { cwd }) => {
    const reason = refusal(cwd, session, call.toolName, call.input);
    return reason ? { block: true, reason } : undefined;
  });
  pi.on("agent_before_settle", async (event, { cwd }) => {
    try {
      const { reason } = send({ hook_event_name: "Stop", cwd, session_id: session });
      const nudge = { type: "custom_message", customType: "loop", content: reason, display: true };
      return reason ? { continue: true, entries: [...event.entries, nudge] } : undefined;
    } catch {
      return undefined;
    }
  });
}
