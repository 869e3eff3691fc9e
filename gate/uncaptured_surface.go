package gate

import (
	"cmp"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(Check{Name: "surfaces", In: Verify, Rules: []*finding.Rule{finding.SurfaceNotCaptured}, Run: checkCaptured})
}

func checkCaptured(p *Pass) error {
	if p.Head.mcpms() {
		return nil
	}
	for name, e := range p.Head.entries {
		server := p.Head.Manifest.Servers[name]
		check := func(c lock.Capture, client string, at ...string) {
			if c.Surface == "" && (server == nil || !server.For(client).Off()) {
				p.Report(finding.SurfaceNotCaptured.At(p.Head.Lock.Doc.Value(append(at, "surfaceNotCaptured")...),
					"the surface of %q was not captured: %s", name, cmp.Or(c.NotCaptured, "the lock gives no reason")).About(name, client))
			}
		}
		check(e.Capture, "", "servers", name)
		for client, capture := range e.Overrides {
			check(capture, client, "servers", name, "overrides", client)
		}
	}
	return nil
}
