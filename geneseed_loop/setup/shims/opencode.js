export const GeneseedLoop = async ({ directory }) => ({
  "tool.execute.before": async (call, { args }) => {
    const reason = refusal(directory, call.sessionID, call.tool, args);
    if (reason) throw new Error(reason);
  },
});
