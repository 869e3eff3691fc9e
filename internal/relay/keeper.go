package relay

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/lock"
)

// maxKnown bounds the unapproved names that are remembered. One that is forgotten cannot be used either.
const maxKnown = 1 << 14

// A keeper knows what is approved of the server, and how each item stood when it was last listed.
type keeper struct {
	key guard.Key
	// committed is nil for a server that is pinned at first use.
	committed *lock.Surface
	mcpm      guard.MCPMPins
	teller    *teller
	toolNames atomic.Pointer[[]string]

	mu sync.Mutex
	comparer
	// record is the latest that was read, which stands in when the user's state cannot be written.
	record  *guard.Record
	unsaved bool
	lists   [len(mcp.Lists)]listed
	// client is the kind of a legacy client, which says so once.
	client string
}

type listed struct {
	items map[string]standing
	// current is false until the list has been seen to its end, and again once the server has changed it.
	current bool
}

// A standing is what decides whether an item can be used.
type standing struct {
	name string
	// annotations are the approved ones.
	annotations []byte
	findings    []detect.Finding
}

// An entry is one definition of a page, compared with the surface.
type entry struct {
	standing
	definition []byte
	// approved is the definition with the approved prose, if only its prose differs.
	approved []byte
}

func newKeeper(config Config, teller *teller) (*keeper, error) {
	k := &keeper{committed: config.Surface, teller: teller, comparer: newComparer(config.Placeholders)}
	if k.committed != nil {
		k.key = guard.Key{Name: config.Name, Project: config.Root, SurfacePath: config.SurfacePath}
		k.record = &guard.Record{}
		return k, nil
	}
	k.key = guard.Key{Name: config.Name, Command: commandDigest(config.Target, teller.hide)}
	var err error
	if k.record, err = guard.Load(k.key); err == nil {
		k.mcpm, err = guard.LoadMCPMPins(config.Name)
	}
	return k, err
}

// commandDigest tells servers apart. "node server.js" is another server in another folder, but
// "npx some-package" is the same one, and so is a server whose token has been replaced.
func commandDigest(target mcp.Target, hideSecrets func(string) string) string {
	words := append([]string{target.URL, target.Path}, target.Args...)
	for i, word := range words {
		if word != "" && !filepath.IsAbs(word) && (i != 1 || filepath.Base(word) != word) {
			path, _ := filepath.Abs(filepath.Join(target.Dir, word))
			if _, err := os.Stat(path); err == nil {
				word = path
			}
		}
		words[i] = hideSecrets(word)
	}
	return canon.Digest([]byte(strings.Join(words, "\x00")))
}

// update hands change the user's record of the server, and what is approved. The caller holds k.mu.
func (k *keeper) update(change func(record *guard.Record, approved *lock.Surface)) {
	done := false
	apply := func(record *guard.Record) {
		if k.committed == nil && record.Pinned == nil {
			record.Pinned, record.Folders = &lock.Surface{Version: lock.SurfaceVersion}, k.folders
		}
		k.record, k.pinnedFolders, done = record, record.Folders, true
		change(record, k.approved())
		var names []string
		for _, tool := range k.approved().Tools {
			names = append(names, tool.Name)
		}
		k.toolNames.Store(&names)
	}
	if k.unsaved {
		apply(k.record)
	} else if err := guard.Update(k.key, apply); err != nil {
		k.unsaved = true
		k.teller.once("record", "pins and drift last for this run only: %v", err)
		if !done {
			apply(k.record)
		}
	}
}

func (k *keeper) approved() *lock.Surface {
	switch {
	case k.committed != nil:
		return k.committed
	case k.record.Pinned != nil:
		return k.record.Pinned
	}
	return &lock.Surface{}
}

// meet takes note of a legacy client's capabilities.
func (k *keeper) meet(capabilities []byte) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.client = capabilityDigest(capabilities)
}

// kindOfClient names what the client can do, given the _meta of its request. Servers list more for
// some clients than for others, so each kind has a first use of its own. A server has no say in it.
func (k *keeper) kindOfClient(meta []byte) string {
	if capabilities := frame.Get(meta, mcp.MetaCapabilities); capabilities != nil {
		return capabilityDigest(capabilities)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.client == "" {
		return capabilityDigest(nil)
	}
	return k.client
}

func capabilityDigest(capabilities []byte) string {
	canonical, err := canon.JSON(capabilities)
	if err != nil {
		canonical = []byte("{}")
	}
	digest := canon.Digest(canonical)
	return digest[len(digest)-12:]
}

// compare holds a page against what is approved. At first use it pins what it sees, and later it stores the drift.
func (k *keeper) compare(p page) []entry {
	k.mu.Lock()
	defer k.mu.Unlock()
	entries := make([]entry, len(p.definitions))
	k.update(func(record *guard.Record, surface *lock.Surface) {
		items, use := p.list.In(surface), p.list.Key()+" "+p.client
		firstUse := k.committed == nil && !slices.Contains(record.Settled, use)
		byName, pinnedNow := map[string][]lock.Item{}, map[string]bool{}
		for _, item := range *items {
			byName[item.Name] = append(byName[item.Name], item)
		}
		for i, definition := range p.definitions {
			e := &entries[i]
			e.definition, e.name = definition, frame.Text(frame.Get(definition, "name"))
			live, err := mcp.Define(definition, k.hide)
			if err != nil {
				e.findings = k.drifted(p.list, e.name, unreadable)
				continue
			}
			how := added
			if firstUse && (byName[live.Name] == nil || pinnedNow[live.Name]) {
				if p.list == mcp.Tools && k.mcpm.ToolChanged(e.name, definition) {
					how = unlikeMCPM
				} else {
					*items, byName[live.Name], pinnedNow[live.Name] = append(*items, live), append(byName[live.Name], live), true
				}
			}
			for _, item := range slices.Backward(byName[live.Name]) {
				if next, approved := k.item(item, live, definition); next < how {
					how, e.approved, e.annotations = next, approved, frame.Get(item.JSON, "annotations")
				}
				if how == unchanged {
					break
				}
			}
			if how == unchanged {
				record.Forget(p.list.Key(), live.Name)
				continue
			}
			e.findings = k.drifted(p.list, e.name, how)
			record.Note(guard.Drift{Part: p.list.Key(), Name: live.Name, Seen: live.JSON, Withheld: how != reworded})
		}
		// A server that is still loading its tools lists none.
		if firstUse && p.last && len(*items) > 0 {
			record.Settled = append(record.Settled, use)
		}
	})
	return entries
}

// remember keeps the standing of a page's items. Of two with one name, the worse counts.
func (k *keeper) remember(p page, entries []entry) {
	k.mu.Lock()
	defer k.mu.Unlock()
	l, inPage := &k.lists[p.list], map[string]standing{}
	for _, e := range entries {
		e.findings = slices.Concat(inPage[e.name].findings, e.findings)
		inPage[e.name] = e.standing
	}
	if l.items == nil || len(l.items) > maxKnown {
		l.items, l.current = map[string]standing{}, false
	}
	maps.Copy(l.items, inPage)
	l.current = l.current || p.last
}

// unlisted makes do with the approved names, for a server that would not give its list.
func (k *keeper) unlisted(list mcp.List, client string) {
	k.compare(page{list: list, client: client, last: true})
}

func (k *keeper) changed(list mcp.List) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.lists[list].current = false
}

// cleared reports whether an item can be used without another look at the list. One that is
// withheld gets that look each time, since the server or the user may have put it right.
func (k *keeper) cleared(list mcp.List, name []byte) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	item, ok := k.lists[list].items[string(name)]
	return ok && k.lists[list].current && blocking(item.findings) == nil
}

// standing returns how an item stands. One that the server has not listed can be used if it is
// approved, or if nothing of its kind is, because the server has never given such a list.
func (k *keeper) standing(list mcp.List, name []byte) standing {
	k.mu.Lock()
	defer k.mu.Unlock()
	if item, ok := k.lists[list].items[string(name)]; ok {
		return item
	}
	approved := *list.In(k.approved())
	item := standing{name: string(name)}
	if i := slices.IndexFunc(approved, func(a lock.Item) bool { return a.Name == item.name }); i >= 0 {
		item.annotations = frame.Get(approved[i].JSON, "annotations")
	} else if k.committed != nil || len(approved) > 0 {
		item.findings = k.drifted(list, item.name, unknown)
	}
	return item
}

// ownTools returns the names of the approved tools.
func (k *keeper) ownTools() []string {
	if names := k.toolNames.Load(); names != nil {
		return *names
	}
	return nil
}

// promptResult returns the result of prompts/get with the approved description, if the prompt has been reworded.
func (k *keeper) promptResult(name string, result []byte) []byte {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !slices.ContainsFunc(k.lists[mcp.Prompts].items[name].findings, func(f detect.Finding) bool { return f.Signature == idReworded }) {
		return nil
	}
	var description []byte
	for _, prompt := range k.approved().Prompts {
		if prompt.Name == name {
			description = k.show(frame.Get(prompt.JSON, "description"))
		}
	}
	return with(result, "description", description)
}

// greeting returns the result of initialize or server/discover with the approved prose, and the
// drift that the user has not been told of before.
func (k *keeper) greeting(result []byte) (served []byte, news []detect.Finding, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	live, err := mcp.Greeting(result, k.hide)
	if err != nil {
		return nil, nil, errNoGreeting
	}
	k.oldest = frame.Text(frame.Get(result, "protocolVersion")) == "2024-11-05"
	served = result
	k.update(func(record *guard.Record, surface *lock.Surface) {
		if k.committed == nil && !slices.Contains(record.Settled, "greeting") {
			surface.Server, surface.Capabilities, surface.Instructions = live.Server, live.Capabilities, live.Instructions
			record.Settled = append(record.Settled, "greeting")
			if k.mcpm.GreetingChanged(result) {
				news = append(news, k.greetingDrift(idCapability, "its name or capabilities differ from mcpm's pin"))
			}
		}
		check := func(part string, same bool, seen []byte, id, what string) {
			if same {
				record.Forget(part, "")
			} else if record.Note(guard.Drift{Part: part, Seen: seen}) {
				news = append(news, k.greetingDrift(id, what))
			}
		}
		check(guard.Capabilities, surface.Capabilities == nil || k.same(surface.Capabilities, live.Capabilities), live.Capabilities,
			idCapability, "its capabilities have changed")

		approved, instructions := mcp.Raw(surface.Instructions), frame.Get(result, "instructions")
		same := !present(instructions) || string(instructions) == `""` || k.same(approved, instructions)
		if check(guard.Instructions, same, mcp.Raw(live.Instructions), idReworded, "its instructions have changed, and the approved ones are served"); !same {
			if surface.Instructions == "" {
				approved = nil
			}
			served = with(served, "instructions", k.show(approved))
		}

		same = true
		served = mapServerInfo(served, func(info []byte) []byte {
			if info[0] == '{' && k.within(surface.Server, with(info, "version", nil)) {
				return info
			}
			same = false
			return with(k.show(orNamed(surface.Server, k.key.Name)), "version", frame.Get(info, "version"))
		})
		check(guard.ServerInfo, same, orNamed(live.Server, k.key.Name), idIdentity, "its name or description has changed, and the approved one is served")
	})
	return served, news, nil
}

// orNamed returns info, or else the least that a client needs in its place.
func orNamed(info []byte, name string) []byte {
	if info == nil {
		return with(nil, "name", mcp.Raw(name))
	}
	return info
}
