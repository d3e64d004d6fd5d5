import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // The bundle is read from the program's own memory, so splitting it would gain nothing.
  build: { chunkSizeWarningLimit: 1000 },
});
