// Shows a line in the status bar of the tmux that this process runs in, if it runs in one.
import { findUsersClient } from "./attach.ts";
import { askServer, surroundingSocket } from "./server.ts";

export async function showMessage(text: string): Promise<void> {
  const path = surroundingSocket();
  const client = path && (await findUsersClient(path));
  // The space keeps a last `;` from ending the command.
  if (client) await askServer({ path }, ["display-message", "-c", client, "--", `${text.replace(/[#%]/g, "$&$&")} `]);
}
