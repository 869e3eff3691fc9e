// What AI agents may do in this repository: everything, except what a rule below forbids.
//
//   mcpgate policy explain 'git push --force'    shows how a call is decided
//   mcpgate policy lint                          checks your edits

@id("default-allow")
permit (principal, action, resource);
