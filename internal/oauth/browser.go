package oauth

import (
	"context"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// A callback is the loopback address to which the browser brings the answer.
type callback struct {
	address, state string
	answer         chan url.Values
	server         *http.Server
}

// listen takes any free port if port is 0.
func listen(port int, state string) (*callback, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser: %w\nhint: end the program that has the port, or change oauth.callbackPort", err)
	}
	c := &callback{address: "http://" + listener.Addr().String() + "/callback", state: state, answer: make(chan url.Values, 1)}
	if port != 0 {
		c.address = fmt.Sprintf("http://localhost:%d/callback", port) // as clients with a fixed port are registered
	}
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = c.server.Serve(listener) }() // it ends with close
	return c, nil
}

// ServeHTTP ignores a request without the state, which any web page could have sent.
func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(c.state)) != 1 {
		http.Error(w, "This is not the sign-in that mcpgate is waiting for.", http.StatusBadRequest)
		return
	}
	_, _ = io.WriteString(w, "mcpgate has the answer. Close this tab, and go back to the terminal.\n")
	select {
	case c.answer <- query:
	default:
	}
}

func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	if c.server.Shutdown(ctx) != nil {
		_ = c.server.Close() // browsers keep spare connections open
	}
}

// OpenBrowser starts $BROWSER, or else the system's opener, on an http or https address. It does not wait.
func OpenBrowser(address string) error {
	chosen := os.Getenv("BROWSER")
	words := strings.Fields(chosen)
	switch _, err := exec.LookPath(chosen); {
	case err == nil:
		words = []string{chosen}
	case len(words) > 0:
	case runtime.GOOS == "darwin":
		words = []string{"open"}
	case runtime.GOOS == "windows":
		words = []string{"rundll32", "url.dll,FileProtocolHandler"}
	default:
		words = []string{"xdg-open"}
	}
	cmd := exec.Command(words[0], append(words[1:], address)...)
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
