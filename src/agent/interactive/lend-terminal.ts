// Lends this process's terminal to a full-screen program, which may be ended before it has tidied up.

import { spawn } from "../../system/processes/spawn.ts";

const RESET = [
  // The keyboard protocol is kept for each of the two screens.
  "\x1b[?2026l\x1b[<u",
  // Entering the second screen first makes leaving it harmless where the program has already left.
  "\x1b[?1049h\x1b[?1049l",
  "\x1b7\x1b[r\x1b8",
  // Reports of the mouse, the focus and the theme, bracketed paste and extended keys.
  "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2031l\x1b[?2004l\x1b[>4m\x1b[<u",
  "\x1b[0m\x1b[?25h\r\n",
].join("");

export async function lendTerminal<T>(use: () => Promise<T>): Promise<T> {
  const modes = await spawn("stty", ["-g"], { stdin: "inherit" });
  try {
    return await use();
  } finally {
    // It fails when the terminal is gone, and so would the write.
    const { failed } = await spawn("stty", [modes.stdout], { stdin: "inherit" });
    if (!failed) process.stdout.write(RESET);
  }
}
