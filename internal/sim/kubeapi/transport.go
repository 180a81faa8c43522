package kubeapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
)

// EndpointWithoutSocket returns a host and port at which RoundTrip serves a
// cluster. Nothing listens there.
func (s *Server) EndpointWithoutSocket(key string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for address, other := range s.keys {
		if other == key {
			return address
		}
	}
	address := fmt.Sprintf("127.0.0.1:%d", firstPort+len(s.keys))
	s.keys[address] = key
	return address
}

// RoundTrip serves a request in this process, as testing/synctest requires.
// The reply is streamed, so that watches work.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	parsed := parseRequest(r)
	if r.Body != nil {
		_ = r.Body.Close() // It has been read.
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	key, known := s.keyAt(r.URL.Host)
	if !known {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: errors.New("connection refused")}
	}

	reader, writer := io.Pipe()
	w := &pipedReply{PipeWriter: writer, header: http.Header{}, code: make(chan int, 1)}
	stop := context.AfterFunc(r.Context(), func() { writer.CloseWithError(r.Context().Err()) })
	go func() {
		s.serve(key, w, parsed)
		stop()
		writer.CloseWithError(r.Context().Err())
	}()
	return &http.Response{StatusCode: <-w.code, Header: w.header, Body: reader, ContentLength: -1, Request: r}, nil
}

// pipedReply is an http.ResponseWriter for handlers that call WriteHeader once, before they write.
type pipedReply struct {
	*io.PipeWriter
	header http.Header
	code   chan int
}

func (w *pipedReply) Header() http.Header  { return w.header }
func (w *pipedReply) WriteHeader(code int) { w.code <- code }

// Flush has nothing to do, since a pipe holds nothing back.
func (w *pipedReply) Flush() {}
