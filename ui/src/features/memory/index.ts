import "./memory.css";
import { BookOpenText } from "lucide-react";
import { deferred } from "../../app/deferred";
import type { View } from "../../app/views";

export const memory: View = {
  id: "memory",
  label: "Memory",
  icon: BookOpenText,
  action: "showMemory",
  Content: deferred((code) => code.MemoryView),
};
