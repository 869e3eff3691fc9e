package mcpserver

import (
	"strings"
	"testing"
)

func TestLimitOfAResult(t *testing.T) {
	result := "[" + strings.Repeat(" ", 1<<20-2) + "]"
	if _, err := sieveJSON([]byte(result), sieve); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := sieveJSON([]byte(result+" "), sieve); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Errorf("past the limit: %v", err)
	}
}
