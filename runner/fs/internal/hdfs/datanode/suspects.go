package datanode

import (
	"context"
	"errors"
	"maps"
	"net"
	"os"
	"slices"
	"sync"
	"time"
)

// suspicion is how long a node that has failed is avoided, as under dfs.client.write.exclude.nodes.cache.expiry.
const suspicion = 10 * time.Minute

// Suspects are the nodes that have failed lately, so that not every file pays for one's silence. The NameNode goes on
// offering a dead node for ten minutes.
type Suspects struct {
	mu    sync.Mutex
	nodes map[string]suspect
}

type suspect struct {
	Node
	since time.Time
}

// Suspect notes a node's failure.
func (s *Suspects) Suspect(n Node) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.nodes == nil {
		s.nodes = map[string]suspect{}
	}
	s.nodes[n.String()] = suspect{n, time.Now()}
}

// Suspected returns the nodes to avoid.
func (s *Suspects) Suspected() (nodes []Node) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.nodes, func(_ string, known suspect) bool { return time.Since(known.since) > suspicion })
	for _, known := range s.nodes {
		nodes = append(nodes, known.Node)
	}
	return nodes
}

// ClearSuspects forgets all failures.
func (s *Suspects) ClearSuspects() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.nodes)
}

// TrustedFirst returns the nodes in their order, but with the suspects last.
func (s *Suspects) TrustedFirst(nodes []Node) []Node {
	var trusted, others []Node
	suspected := s.Suspected()
	for _, n := range nodes {
		if indexOf(suspected, n.String()) < 0 {
			trusted = append(trusted, n)
		} else {
			others = append(others, n)
		}
	}
	return append(trusted, others...)
}

func indexOf(nodes []Node, address string) int {
	return slices.IndexFunc(nodes, func(n Node) bool { return n.String() == address })
}

// probeTimeout is how long a live node may take to notice a closed connection.
const probeTimeout = 3 * time.Second

// firstSilent returns the index of the first node that shows no life, or -1. When a pipeline falls silent, only its
// first node has been heard from, and any of them may be the cause.
func (c *Client) firstSilent(ctx context.Context, nodes []Node) int {
	alive := make([]bool, len(nodes))
	var asking sync.WaitGroup
	for i, node := range nodes {
		asking.Go(func() { alive[i] = c.isAlive(ctx, node) })
	}
	asking.Wait()
	return slices.Index(alive, false)
}

// isAlive hangs up on a node, and waits for it to hang up too.
func (c *Client) isAlive(ctx context.Context, node Node) bool {
	conn, err := (&net.Dialer{Timeout: probeTimeout}).DialContext(ctx, "tcp", c.transferAddress(node))
	if err != nil {
		return false
	}
	defer func() { _ = conn.Close() }()
	_ = conn.(*net.TCPConn).CloseWrite()
	_ = conn.SetReadDeadline(time.Now().Add(probeTimeout))
	_, err = conn.Read(make([]byte, 1))
	return !errors.Is(err, os.ErrDeadlineExceeded)
}
