# An MCP server small enough to run by the hundred. Its tool notes the call's tag in a journal, and
# answers with the server's name and that tag. With `stall` it says that it ran, and never answers.
function field(key, pattern) {
  return match($0, "\"" key "\":" pattern) ? substr($0, RSTART + length(key) + 3, RLENGTH - length(key) - 3) : ""
}
function answer(outcome) {
  printf "{\"jsonrpc\":\"2.0\",\"id\":%s,%s}\n", id, outcome
}
{ id = field("id", "[0-9]+") }
id == "" { next }
/"method":"initialize"/ {
  answer("\"result\":{\"protocolVersion\":\"2025-06-18\",\"capabilities\":{\"tools\":{}},\"serverInfo\":{\"name\":\"tiny\",\"version\":\"1\"}}")
  next
}
/"method":"tools\/list"/ {
  answer("\"result\":{\"tools\":[{\"name\":\"run\",\"inputSchema\":{\"type\":\"object\"}}]}")
  next
}
/"method":"tools\/call"/ {
  tag = field("tag", "[0-9]+")
  journal = ENVIRON["HOME"] "/journal"
  printf "%s", name " " tag "\n" >> journal
  fflush(journal)
  if (/"stall":true/) {
    stalled = ENVIRON["HOME"] "/stalled-" tag
    printf "" > stalled
    close(stalled)
  } else answer("\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"" name " " tag "\"}]}")
  next
}
{ answer("\"error\":{\"code\":-32601,\"message\":\"Method not found\"}") }
