import "./memory.css";
import { BookOpenText } from "lucide-react";
import type { View } from "../../app/views";
import { MemoryView } from "./MemoryView";

export const memory: View = {
  id: "memory",
  label: "Memory",
  icon: BookOpenText,
  action: "showMemory",
  Content: MemoryView,
};
