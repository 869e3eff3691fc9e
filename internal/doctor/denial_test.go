package doctor

import (
	"testing"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/clients"
)

// A proof with another client's event would show nothing of this one's reply.
func TestEachTrialEventIsItsClientsOwn(t *testing.T) {
	const dir = `/tmp/a "DIR"`
	for _, host := range clients.HookHosts() {
		if host.BeforeCommand(clients.HookStyle{}) == "" {
			continue // a plugin makes its own event
		}
		event, err := hooks.Parse([]byte(eventOf(hooks.Client(host.ID), dir)), "")
		if err != nil || string(event.Client) != host.ID || event.Phase != hooks.Before || event.Dir != dir || event.Calls[0].Tool != "Bash" {
			t.Errorf("%s: %+v, %v", host.ID, event, err)
		}
	}
}
