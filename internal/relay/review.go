package relay

import (
	"slices"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/mcp"
)

// A page is some or all of a list, as the server gave it.
type page struct {
	list        mcp.List
	definitions [][]byte
	// client is the [keeper.kindOfClient] that asked.
	client string
	last   bool
}

// list holds a page of tools, prompts or resource templates to the surface.
func (r *relay) list(m frame.Message, req request) verdict {
	listed := frame.Get(m.Result, req.list.Key())
	if !present(listed) {
		return r.screen(m, req, true)
	}
	cursor := frame.Get(m.Result, "nextCursor")
	p := page{list: req.list, client: req.subject, last: !present(cursor) || string(cursor) == `""`}
	for _, definition := range frame.Elements(listed) {
		p.definitions = append(p.definitions, definition)
	}
	served, stop := r.review(p, m.Result)
	switch {
	case stop != nil:
		return verdict{instead: blocked(m.ID, stop, req.withheld())}
	case listed[0] == '[' && slices.EqualFunc(served, p.definitions, slices.Equal):
		return pass
	}
	return verdict{instead: withResult(m, with(m.Result, req.list.Key(), array(served)))}
}

// review returns the definitions to serve for a page, and has the keeper remember which can be used.
// result is the one that held them, if it goes to the client; stop is a finding in the rest of it.
func (r *relay) review(p page, result []byte) (served [][]byte, stop *detect.Finding) {
	entries := r.keeper.compare(p)
	paused := r.paused()

	// Only what nobody has reviewed is scanned, and only if it could be served.
	var unreviewed []*entry
	var texts [][]byte
	for i := range entries {
		e := &entries[i]
		if e.approved != nil && !paused {
			e.definition = e.approved
		}
		if blocking(r.weigh(e.findings)) == nil && (r.Surface == nil || e.approved == nil && e.findings != nil) {
			unreviewed, texts = append(unreviewed, e), append(texts, e.definition)
		}
	}
	var rest []detect.Finding
	scanned := r.rewritten(frame.Message{Raw: []byte(`{"id":0}`)}, with(result, p.list.Key(), array(texts)))
	for _, f := range detect.Inspect(scanned, detect.Options{Tools: r.keeper.ownTools()}) {
		if f.List == p.list.Key() {
			unreviewed[f.Index].findings = append(unreviewed[f.Index].findings, f)
		} else {
			rest = append(rest, f)
		}
	}
	r.keeper.remember(p, entries)

	for _, e := range entries {
		findings := r.weigh(e.findings)
		r.teller.item(p.list, e.name, findings)
		if blocking(findings) == nil && !r.alwaysDenied(p.list, e.standing) {
			served = append(served, e.definition)
		}
	}
	return served, r.act(rest, guard.ToClient)
}

// resources screens a list of resources. They come and go, so no surface holds them, but a poisoned one is withheld alone.
func (r *relay) resources(m frame.Message) verdict {
	findings := r.weigh(detect.Inspect(m, detect.Options{Tools: r.keeper.ownTools()}))
	r.teller.report(guard.ToClient, findings)
	withheld := map[int]bool{}
	for _, f := range findings {
		switch {
		case f.Action != detect.Block:
		case f.List == "resources":
			withheld[f.Index] = true
		default:
			return verdict{instead: blocked(m.ID, &f, request{}.withheld())}
		}
	}
	if len(withheld) == 0 {
		return pass
	}
	var served [][]byte
	for i, resource := range frame.Elements(frame.Get(m.Result, "resources")) {
		if !withheld[i] {
			served = append(served, resource)
		}
	}
	return verdict{instead: withResult(m, with(m.Result, "resources", array(served)))}
}

func (r *relay) alwaysDenied(list mcp.List, tool standing) bool {
	return list == mcp.Tools && r.enforcer != nil &&
		r.enforcer.AlwaysDenies(enforce.Call{Server: r.Name, Tool: tool.name, Annotations: tool.annotations})
}

// greet holds the result of initialize or server/discover to the surface.
func (r *relay) greet(m frame.Message) verdict {
	result, drift, err := r.keeper.greeting(m.Result)
	if err != nil {
		return verdict{instead: blocked(m.ID, r.malformed(err, guard.ToClient), request{}.withheld())}
	}
	if r.paused() {
		return pass
	}
	stop := r.act(drift, guard.ToClient)

	// Poisoned instructions are left out alone, so that the server's tools keep working.
	rest := with(result, "instructions", nil)
	if instructions := frame.Get(result, "instructions"); r.Surface == nil && instructions != nil {
		alone := with(nil, "instructions", instructions)
		if r.inspect(r.rewritten(m, alone), guard.ToClient) != nil {
			result = rest
		}
	}
	if r.Surface != nil {
		rest = mapServerInfo(rest, func(info []byte) []byte { return with(nil, "version", frame.Get(info, "version")) })
	}
	if stop == nil {
		stop = r.inspect(r.rewritten(m, rest), guard.ToClient)
	}
	switch {
	case stop != nil:
		return verdict{instead: blocked(m.ID, stop, request{}.withheld())}
	case slices.Equal(result, m.Result):
		return pass
	}
	return verdict{instead: withResult(m, result)}
}

// mapServerInfo applies f to the server's account of itself, wherever the greeting has one.
func mapServerInfo(result []byte, f func(info []byte) []byte) []byte {
	for _, path := range mcp.ServerInfoPaths {
		if info := frame.Get(result, path...); present(info) {
			if mapped := f(info); !slices.Equal(mapped, info) {
				result = withAt(result, path, mapped)
			}
		}
	}
	return result
}

func withAt(object []byte, path []string, value []byte) []byte {
	if len(path) > 1 {
		value = withAt(frame.Get(object, path[0]), path[1:], value)
	}
	return with(object, path[0], value)
}
