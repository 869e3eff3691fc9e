package clients

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/lock"
)

// Configs are all the files in which clients look for servers, in a project or for a user.
type Configs []*Config

// A Config is one such file, which need not exist.
type Config struct {
	// File is relative to the project's root or, for a user's, absolute.
	File   string
	Exists bool
	// Clients are those that read it. It is written in the dialect of the first.
	Clients []*Client
	Entries []*Entry
	// Err is why it cannot be read. Only [ReadEach] and [ReadEachUser] return such a config.
	Err error

	// local holds the servers that Claude Code keeps, in the user's config, for single folders.
	local []*Entry
	data  []byte
	doc   *confedit.Doc
}

// Read reads the project config of every known client. Each fault is a [finding.InputError].
func Read(files lock.Files) (Configs, error) { return ReadEach(files).whole() }

// ReadEach is [Read] for commands that go on without a config that cannot be read.
func ReadEach(files lock.Files) Configs {
	return read(files.ReadFile, func(c *Client) []string { return c.Files })
}

// ReadUser reads the user-level config of every known client.
func ReadUser() (Configs, error) {
	configs, err := ReadEachUser()
	if err != nil {
		return nil, err
	}
	return configs.whole()
}

// ReadEachUser is [ReadUser] for commands that go on without a config that cannot be read.
func ReadEachUser() (Configs, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	settings := filepath.Join(home, ".config") // these clients ignore XDG_CONFIG_HOME
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		if settings, err = os.UserConfigDir(); err != nil {
			return nil, err
		}
	}
	return read(safefile.Read, func(c *Client) []string {
		var paths []string
		for _, name := range c.userFiles {
			paths = append(paths, filepath.Join(map[byte]string{'~': home, '@': settings}[name[0]], name[1:]))
		}
		if dir := os.Getenv(c.moved); filepath.IsAbs(dir) {
			paths[0] = filepath.Join(dir, filepath.Base(paths[0]))
		}
		return slices.Compact(paths)
	}), nil
}

func read(readFile func(string) ([]byte, error), filesOf func(*Client) []string) Configs {
	var configs Configs
	for _, client := range All {
		for _, file := range filesOf(client) {
			if shared := configs.find(file); shared != nil {
				shared.Clients = append(shared.Clients, client)
				continue
			}
			c := &Config{File: file, Clients: []*Client{client}}
			configs, c.Err = append(configs, c), c.load(readFile)
		}
	}
	return configs
}

// whole returns the configs if all could be read.
func (cs Configs) whole() (Configs, error) {
	var errs []error
	for _, c := range cs {
		errs = append(errs, c.Err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return cs, nil
}

func (cs Configs) find(file string) *Config {
	if i := slices.IndexFunc(cs, func(c *Config) bool { return c.File == file }); i >= 0 {
		return cs[i]
	}
	return nil
}

// maxEntries bounds the servers of one file. Clients struggle with a hundred.
const maxEntries = 2000

// parked is the key to which mcpm moves the entries that it disables. No client reads it.
const parked = "_mcpmDisabledServers"

func (c *Config) load(readFile func(string) ([]byte, error)) error {
	var err error
	// Codex's sandbox can leave an empty file where its folder would be.
	if c.data, err = readFile(c.File); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if err != nil {
		return err
	}
	c.Exists = true
	if c.doc, err = confedit.Parse(c.File, c.data); err != nil {
		return err
	}
	root := c.Clients[0].root
	if n := c.doc.Get(root); n != nil && n.Kind != confedit.ObjectKind && n.Kind != confedit.NullKind {
		return finding.BadInput(c.doc.KeySpan(n), fmt.Sprintf("%q must hold servers by name", root), "write it as a map from each name to its entry")
	}
	for _, group := range c.doc.Get().Items {
		switch {
		case group.Kind != confedit.ObjectKind:
		case slices.Contains([]string{root, "mcpServers", "servers", "mcp_servers", parked}, group.Key):
			if len(group.Items) > maxEntries {
				return finding.BadInput(c.doc.KeySpan(group), fmt.Sprintf("more than the limit of %d servers", maxEntries), "check that this is the right file")
			}
			for _, n := range group.Items {
				// Anything but an object starts nothing: people keep notes in keys such as "//".
				if n.Kind == confedit.ObjectKind && (group.Key == root || launches(n)) {
					c.Entries = append(c.Entries, c.entry(n, group.Key))
				}
			}
		case group.Key == "mcp" && !empty(group.Get("serverCommand")):
			line := group.Get("serverCommand")
			e := c.entry(line, group.Key)
			e.Command, e.Ignored = e.template(line), "Gemini CLI starts it from mcp.serverCommand, where no entry can be written"
			c.Entries = append(c.Entries, e)
		case group.Key == "projects" && filepath.Base(c.File) == ".claude.json":
			c.loadLocal(group)
		case strings.HasSuffix(c.File, "mcp.json") && launches(group) && len(c.Entries) < maxEntries:
			c.Entries = append(c.Entries, c.entry(group))
		}
	}
	return nil
}

func (c *Config) loadLocal(projects *confedit.Node) {
	for _, project := range projects.Items {
		for _, n := range project.Get("mcpServers").Children() {
			if launches(n) && len(c.local) < maxEntries {
				e := c.entry(n, projects.Key, project.Key, "mcpServers")
				e.Folder, e.Ignored = project.Key, ""
				c.local = append(c.local, e)
			}
		}
	}
}

// Entries returns every entry, by file and then in the file's order.
func (cs Configs) Entries() []*Entry {
	var entries []*Entry
	for _, c := range cs {
		entries = append(entries, c.Entries...)
	}
	return entries
}

// Present returns the ids of the clients that have a config.
func (cs Configs) Present() []string {
	var ids []string
	for _, client := range All {
		if slices.ContainsFunc(cs.of(client), func(c *Config) bool { return c.Exists }) {
			ids = append(ids, client.ID)
		}
	}
	return ids
}

// of returns the configs that the client reads.
func (cs Configs) of(client *Client) Configs {
	return slices.DeleteFunc(slices.Clone(cs), func(c *Config) bool { return !slices.Contains(c.Clients, client) })
}

// Unloadable returns what makes the client refuse a file that could be read here, or nil.
func (c *Config) Unloadable() error {
	client := c.Clients[0]
	if !c.Exists || client.syntax == lenient {
		return nil
	}
	if span, found := c.doc.TrailingComma(); found {
		return finding.BadInput(span, client.Name+" loads no server from a file with a trailing comma", "remove the comma")
	}
	if span, found := c.doc.Comment(); found && client.syntax == strict {
		return finding.BadInput(span, client.Name+" loads no server from a file with a comment", "remove the comment")
	}
	return nil
}
