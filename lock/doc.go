// Package lock reads and writes the three formats that say which MCP servers a project uses:
//
//	mcpm.yaml                    the manifest: what people ask for ([Manifest])
//	mcpm-lock.yaml               the lock: what that resolved to ([File])
//	.mcpm/surface/<server>.json  all that a server tells the model ([Surface])
//
// Three digests tie them together, each "sha256:" and 64 hex digits:
//
//   - An entry's spec covers the parts of its manifest entry that decide what is locked
//     ([Server.Spec]), so a stale lock shows without any network.
//   - The lock holds a [FileDigest] of each surface and dependency lock.
//   - A pin, which client configs hold, covers the surface and all that decides what is executed
//     for one client ([Pinned.Pin]).
//
// The digests are not signatures. They show that the files agree; review makes them trusted.
// The package does no I/O of its own.
package lock
