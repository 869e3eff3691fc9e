package clients

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// entries returns the entry for each event, as members.
func (h HookHost) entries(style HookStyle) []*confedit.Node {
	var all []*confedit.Node
	for i, event := range slices.Concat(h.before, h.after) {
		all = append(all, confedit.Member(event, h.entry(hookLine{style, h, i < len(h.before)})))
	}
	return all
}

// ownHook reports whether a handler, or a group of them, holds a command that mcpgate wrote.
func ownHook(n *confedit.Node) bool {
	return strings.Contains(n.Get("command").Scalar(), hookMark) || slices.ContainsFunc(n.Get("hooks").Children(), ownHook)
}

// AddHooks returns a hook file, whose content may be nil, with mcpgate's entries as they should be.
func (h HookHost) AddHooks(file string, data []byte, style HookStyle) ([]byte, error) {
	if h.entry == nil {
		if shim := hooks.OpenCodeShim(style.Required); string(text.LF(data)) != shim {
			return []byte(shim), nil
		}
		return data, nil
	}
	doc, err := confedit.Parse(file, data)
	if err != nil {
		return nil, err
	}
	if h.versioned && doc.Get("version") == nil {
		if err := doc.Set([]string{"version"}, confedit.Int(1)); err != nil {
			return nil, err
		}
	}
	for _, entry := range h.entries(style) {
		if slices.ContainsFunc(doc.Get("hooks", entry.Key).Children(), entry.Equal) {
			continue
		}
		if err := removeOwnHooks(doc, "hooks", entry.Key); err != nil {
			return nil, err
		}
		if err := doc.Append([]string{"hooks", entry.Key}, &confedit.Node{Kind: entry.Kind, Items: entry.Items}); err != nil {
			return nil, err
		}
	}
	return doc.Bytes(), nil
}

// HasHooks reports whether a hook file shows any sign of mcpgate's entries.
func HasHooks(data []byte) bool { return bytes.Contains(text.Decode(data), []byte("mcpgate hook")) }

// RemoveHooks returns a hook file without mcpgate's entries, or nil if it held nothing else.
func (h HookHost) RemoveHooks(file string, data []byte) ([]byte, error) {
	if !HasHooks(data) {
		return data, nil
	}
	if h.entry == nil {
		return nil, nil
	}
	doc, err := confedit.Parse(file, data)
	if err != nil {
		return nil, err
	}
	for _, event := range doc.Get("hooks").Children() {
		if !slices.ContainsFunc(event.Items, ownHook) {
			continue
		}
		if err := errors.Join(removeOwnHooks(doc, "hooks", event.Key), removeIfEmpty(doc, "hooks", event.Key), removeIfEmpty(doc, "hooks")); err != nil {
			return nil, err
		}
	}
	left := doc.Get().Children()
	if _, commented := doc.Comment(); !commented && (len(left) == 0 || h.versioned && len(left) == 1 && left[0].Key == "version") {
		return nil, nil
	}
	return doc.Bytes(), nil
}

// removeOwnHooks keeps the handlers that a user has put in one group with mcpgate's.
func removeOwnHooks(doc *confedit.Doc, list ...string) error {
	for i, item := range slices.Backward(doc.Get(list...).Children()) {
		var err error
		switch path := append(slices.Clip(list), strconv.Itoa(i)); {
		case !ownHook(item):
		case slices.ContainsFunc(item.Get("hooks").Children(), func(n *confedit.Node) bool { return !ownHook(n) }):
			err = removeOwnHooks(doc, append(path, "hooks")...)
		default:
			err = doc.Delete(path...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func removeIfEmpty(doc *confedit.Doc, path ...string) error {
	if len(doc.Get(path...).Children()) > 0 {
		return nil
	}
	return doc.Delete(path...)
}

// ProtectMCPHooks returns where a hook file calls protect-mcp, or the usual address of its server.
func ProtectMCPHooks(file string, data []byte) (spans []finding.Span) {
	doc, err := confedit.Parse(file, data)
	if err != nil {
		return nil // OpenCode's is a script
	}
	doc.Get("hooks").Walk(func(n *confedit.Node) {
		runs := func(word string) bool {
			return ProgramName(word) == "protect-mcp" || strings.HasPrefix(word, "protect-mcp@")
		}
		if n.Key == "command" && slices.ContainsFunc(strings.Fields(n.Scalar()), runs) || n.Key == "url" && strings.HasSuffix(n.Scalar(), ":9377/hook") {
			spans = append(spans, doc.Span(n))
		}
	})
	return spans
}

// A HookFault is a reason why a client would not run mcpgate's hook as it was installed.
type HookFault struct {
	Span  finding.Span
	Cause string
	// Edit is the fix, where installing the hooks again is none.
	Edit string
}

// HookFaults checks the client's committed entries, and the settings that can switch them off.
func (h HookHost) HookFaults(files lock.Files, style HookStyle) ([]HookFault, error) {
	whole := finding.Span{File: h.File}
	data, err := files.ReadFile(h.File)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return []HookFault{{Span: whole, Cause: "the file with the hook for " + h.ID + " is missing"}}, nil
	case err != nil:
		return nil, err
	case h.entry == nil && string(text.LF(data)) != hooks.OpenCodeShim(style.Required):
		return []HookFault{{Span: whole, Cause: "the plugin is not the one that mcpgate writes"}}, nil
	case h.entry == nil:
		return nil, nil
	}
	doc, err := confedit.Parse(h.File, data)
	if err != nil {
		return nil, err
	}
	var faults []HookFault
	var missing []string
	for _, entry := range h.entries(style) {
		list := doc.Get("hooks", entry.Key).Children()
		switch i := slices.IndexFunc(list, ownHook); {
		case i < 0 || !doc.Get("hooks", entry.Key).Is(confedit.ArrayKind):
			missing = append(missing, entry.Key)
		case !slices.ContainsFunc(list, entry.Equal):
			faults = append(faults, HookFault{Span: doc.Span(list[i]), Cause: "mcpgate's " + entry.Key + " hook is not as 'hooks install' writes it"})
		}
	}
	if missing != nil {
		faults = append(faults, HookFault{Span: whole, Cause: "mcpgate's hook is missing for " + strings.Join(missing, ", ")})
	}
	return append(faults, h.switchedOff(doc, files)...), nil
}

func (h HookHost) switchedOff(doc *confedit.Doc, files lock.Files) (faults []HookFault) {
	for _, find := range []func() (finding.Span, bool){doc.Comment, doc.TrailingComma} {
		if span, found := find(); found && h.strict {
			faults = append(faults, HookFault{span, h.ID + " ignores a hook file that has a comment or a trailing comma", "remove it"})
		}
	}
	off := func(doc *confedit.Doc, value string, path ...string) {
		doc.Get(path...).Walk(func(n *confedit.Node) {
			if strings.Contains(n.Scalar(), value) {
				faults = append(faults, HookFault{doc.Span(n), strings.Join(path, ".") + " switches mcpgate's hook off", "remove the setting"})
			}
		})
	}
	other := func(file, value string, path ...string) {
		// A file that is absent or broken switches nothing off.
		if data, err := files.ReadFile(file); err == nil {
			if doc, err := confedit.Parse(file, data); err == nil {
				off(doc, value, path...)
			}
		}
	}
	off(doc, "true", "disableAllHooks")
	off(doc, "false", "hooksConfig", "enabled")
	off(doc, "mcpgate", "hooksConfig", "disabled")
	switch hooks.Client(h.ID) {
	case hooks.ClaudeCode:
		other(LocalHookFile, "true", "disableAllHooks")
	case hooks.Codex:
		other(".codex/config.toml", "false", "features", "hooks")
	}
	return faults
}

// HookRecord is the committed list of the clients whose hooks were installed. Without it, a hook
// that was removed could not be told from one that never was there.
const HookRecord = ".mcpm/hooks.json"

type hookRecord struct {
	Version int      `json:"version"`
	Clients []string `json:"clients"`
}

// HookedHosts returns the hosts that a project's [HookRecord] lists, or none if it has no record.
func HookedHosts(files lock.Files) ([]HookHost, error) {
	data, err := files.ReadFile(HookRecord)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var record hookRecord
	if json.Unmarshal(text.Decode(data), &record) != nil || record.Version != 1 {
		return nil, finding.BadInput(finding.Span{File: HookRecord}, "not a list of hooked clients, of version 1", "restore the file from git, or delete it and run 'mcpgate hooks install'")
	}
	return slices.DeleteFunc(HookHosts(), func(h HookHost) bool { return !slices.Contains(record.Clients, h.ID) }), nil
}

// MarshalHookRecord returns the [HookRecord] that lists the hosts.
func MarshalHookRecord(hosts []HookHost) []byte {
	var ids []string
	for _, h := range hosts {
		ids = append(ids, strconv.Quote(h.ID))
	}
	return fmt.Appendf(nil, "{\n  \"version\": 1,\n  \"clients\": [%s]\n}\n", strings.Join(ids, ", "))
}
