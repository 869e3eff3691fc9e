package clients

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

// CommandLists are the command lines in Claude Code's allowedMcpServers and deniedMcpServers.
// It matches them exactly, so a wrap takes a server off either list.
type CommandLists struct {
	allowed, denied []listedCommand
	// err stands in the way of Claude Code's entries alone.
	err error
}

type listedCommand struct {
	file  string
	words []string
}

// ReadCommandLists reads the settings files that apply in a project. Settings that come from
// Anthropic's servers, a device profile or the Windows registry are not seen.
func ReadCommandLists(root string) CommandLists {
	user := os.Getenv("CLAUDE_CONFIG_DIR")
	if home, err := os.UserHomeDir(); err != nil {
		return CommandLists{err: err}
	} else if !filepath.IsAbs(user) {
		user = filepath.Join(home, ".claude")
	}
	system := "/etc/claude-code"
	switch runtime.GOOS {
	case "darwin":
		system = "/Library/Application Support/ClaudeCode"
	case "windows":
		system = `C:\Program Files\ClaudeCode`
	}
	return readCommandLists(system, filepath.Join(user, "settings.json"),
		filepath.Join(root, ".claude", "settings.json"), filepath.Join(root, ".claude", "settings.local.json"))
}

func readCommandLists(system string, unmanaged ...string) (lists CommandLists) {
	managed, _ := filepath.Glob(filepath.Join(system, "managed-settings.d", "*.json")) // the pattern is sound
	managed = slices.Insert(managed, 0, filepath.Join(system, "managed-settings.json"))
	managedOnly := false
	for i, file := range slices.Concat(managed, unmanaged) {
		data, err := safefile.Read(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return CommandLists{err: err}
		}
		doc, err := confedit.Parse(file, data)
		if err != nil {
			return CommandLists{err: err}
		}
		if only := doc.Get("allowManagedMcpServersOnly"); only != nil && i < len(managed) {
			managedOnly = only.Scalar() == "true"
		}
		if i < len(managed) || !managedOnly {
			lists.allowed = append(lists.allowed, commandsIn(file, doc.Get("allowedMcpServers"))...)
		}
		lists.denied = append(lists.denied, commandsIn(file, doc.Get("deniedMcpServers"))...)
	}
	return lists
}

func commandsIn(file string, list *confedit.Node) (commands []listedCommand) {
	for _, item := range list.Children() {
		if words := scalars(item.Get("serverCommand").Children()); words != nil {
			commands = append(commands, listedCommand{file, words})
		}
	}
	return commands
}

// Objection says why the entry must not be given another command line, or returns "".
func (l CommandLists) Objection(e *Entry, line []string) string {
	if e.Config.Clients[0].ID != "claude-code" {
		return ""
	}
	return l.objection(e.Words(), line)
}

// Warnings says which of the mended entries the lists will treat otherwise than before. A shared
// config is written all the same, since the lists are this machine's.
func (l CommandLists) Warnings(differences []Difference) (warnings []string) {
	for _, d := range differences {
		if d.Client != "claude-code" || !d.Mendable() || d.want.Get("command") == nil {
			continue
		}
		var old []string
		if d.Entry != nil {
			old = d.Entry.Words()
		}
		if why := l.objection(old, (&Entry{node: d.want}).Words()); why != "" {
			warnings = append(warnings, d.Name+": "+why)
		}
	}
	return warnings
}

func (l CommandLists) objection(old, line []string) string {
	find := func(list []listedCommand, words []string) int {
		return slices.IndexFunc(list, func(c listedCommand) bool { return slices.Equal(c.words, words) })
	}
	if l.err != nil {
		return "Claude Code's lists of servers cannot be read: " + strings.ReplaceAll(l.err.Error(), "\n", "; ")
	}
	if i := max(find(l.denied, old), find(l.denied, line)); i >= 0 {
		return "deniedMcpServers in " + l.denied[i].file + " names its command"
	}
	// Once the list has any command, a local server's name no longer counts.
	if l.allowed != nil && find(l.allowed, line) < 0 {
		list, _ := json.Marshal(line) // the words came from JSON
		return "Claude Code would not start it, until allowedMcpServers in " + l.allowed[0].file + " has the serverCommand " + string(list)
	}
	return ""
}
