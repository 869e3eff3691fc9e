// Package detect finds poisoned text in what MCP servers send, and secrets in configs and messages.
package detect
