// Package kubeapi is the Kubernetes API of simulated clusters, on loopback. It
// is just enough for readiness checks, hazards, drains and `kubectl get`: lists,
// watches, cordons and evictions, with pods that are rescheduled as time passes.
package kubeapi

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"sync"
	"time"
)

// World holds the clusters that a Server serves, each under a key.
type World interface {
	// Use runs fn alone on the present state of a cluster, and keeps what fn
	// changes. It returns false if the cluster has no control plane to answer.
	Use(key string, fn func(*Cluster)) (serving bool)
	// Changed returns a channel that is closed at the next change to any cluster.
	Changed() <-chan struct{}
	// Recheck is how often to look for changes that Changed does not announce.
	Recheck() time.Duration
}

// Endpoints are given ports below those that systems hand out by themselves.
const firstPort, ports = 12000, 18000

// Server gives each cluster a TLS endpoint of its own. Nothing is opened until
// it is asked for.
type Server struct {
	secret string
	world  World
	// authority is made once for all clusters.
	authority func() (authority, error)

	mu        sync.Mutex
	listeners map[string]net.Listener // by key
	keys      map[string]string       // by address
	http      *http.Server
	closed    bool
}

// New returns a server. Two with the same secret have the same CA and, where
// the ports are free, the same endpoints, so that a kubeconfig outlasts the
// process that served it.
func New(secret string, world World) *Server {
	return &Server{
		secret:    secret,
		world:     world,
		authority: sync.OnceValues(func() (authority, error) { return newAuthority(secret) }),
		listeners: map[string]net.Listener{},
		keys:      map[string]string{},
	}
}

// CA returns the certificate that verifies every endpoint, encoded as GKE does.
func (s *Server) CA() (string, error) {
	a, err := s.authority()
	return a.encoded, err
}

// Endpoint returns the host and port of a cluster, and starts serving it.
func (s *Server) Endpoint(key string) (string, error) {
	a, err := s.authority()
	if err != nil {
		return "", err
	}
	return s.listen(key, s.starter(a))
}

// LastingEndpoint returns the host and port that a cluster has in every process,
// unless another holds that port.
func (s *Server) LastingEndpoint(key string) string {
	sum := sha256.Sum256([]byte("port\x00" + s.secret + "\x00" + key))
	return fmt.Sprintf("127.0.0.1:%d", firstPort+binary.BigEndian.Uint32(sum[:])%ports)
}

// Claim serves a cluster at its lasting endpoint, if that is free by now.
func (s *Server) Claim(key string) {
	a, err := s.authority()
	address := s.LastingEndpoint(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, held := s.keys[address]; held || s.closed || err != nil {
		return
	}
	l, err := net.Listen("tcp", address)
	if err != nil {
		return
	}
	// An endpoint that stood in for this one stays open until the HTTP server closes.
	s.listeners[key], s.keys[address] = l, key
	s.starter(a)(l)
}

// starter returns the function that serves Kubernetes on a listener. It is called with s.mu held.
func (s *Server) starter(a authority) func(net.Listener) {
	return func(l net.Listener) {
		if s.http == nil {
			s.http = &http.Server{
				Handler:           http.HandlerFunc(s.route),
				ReadHeaderTimeout: time.Minute,
				ErrorLog:          log.New(io.Discard, "", 0),
			}
		}
		secure := tls.NewListener(l, &tls.Config{Certificates: []tls.Certificate{a.leaf}, MinVersion: tls.VersionTLS12})
		go func(server *http.Server) { _ = server.Serve(secure) }(s.http)
	}
}

// Unreachable returns an endpoint that turns every connection away, as a private
// one does from outside its network. The port is held, so no other program is
// ever behind it.
func (s *Server) Unreachable() (string, error) {
	return s.listen("", func(l net.Listener) {
		go func() {
			for {
				conn, err := l.Accept()
				if err != nil {
					return
				}
				_ = conn.(*net.TCPConn).SetLinger(0)
				_ = conn.Close()
			}
		}()
	})
}

// listen returns the address for key, calling start if it is new.
func (s *Server) listen(key string, start func(net.Listener)) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", net.ErrClosed
	}
	if l, ok := s.listeners[key]; ok {
		return l.Addr().String(), nil
	}
	l, err := net.Listen("tcp", s.LastingEndpoint(key))
	if err != nil {
		l, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return "", err
	}
	s.listeners[key], s.keys[l.Addr().String()] = l, key
	start(l)
	return l.Addr().String(), nil
}

// keyAt returns the key of the cluster that is served at an address.
func (s *Server) keyAt(address string) (key string, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key, known = s.keys[address]
	return key, known
}

// route serves a request as the cluster on whose port it came in.
func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	key, _ := s.keyAt(r.Context().Value(http.LocalAddrContextKey).(net.Addr).String())
	s.serve(key, w, parseRequest(r))
}

func (s *Server) serve(key string, w http.ResponseWriter, r request) {
	if r.isWatch() && r.isSignedIn() {
		s.watch(key, w, r)
		return
	}
	var answer reply
	if !s.world.Use(key, func(c *Cluster) { answer = c.answer(r) }) {
		answer = notServing()
	}
	answer.writeTo(w)
}

func notServing() reply {
	return failure(http.StatusServiceUnavailable, "the control plane is not running")
}

// Close stops every endpoint.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, l := range s.listeners {
		_ = l.Close()
	}
	if s.http != nil {
		_ = s.http.Close()
	}
}

// authority is a CA, encoded as GKE does, and the one certificate that it has signed.
type authority struct {
	encoded string
	leaf    tls.Certificate
}

// newAuthority uses Ed25519, whose keys and signatures follow from the secret alone.
func newAuthority(secret string) (authority, error) {
	key := func(role string) ed25519.PrivateKey {
		seed := sha256.Sum256([]byte(role + "\x00" + secret))
		return ed25519.NewKeyFromSeed(seed[:])
	}
	template := func(serial int64, name string) *x509.Certificate {
		return &x509.Certificate{
			SerialNumber:          big.NewInt(serial),
			Subject:               pkix.Name{CommonName: name},
			NotBefore:             time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC),
			NotAfter:              time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC),
			BasicConstraintsValid: true,
		}
	}
	caKey, leafKey := key("ca"), key("leaf")
	ca, leaf := template(1, "simulated cluster CA"), template(2, "simulated control plane")
	ca.IsCA, ca.KeyUsage = true, x509.KeyUsageCertSign
	leaf.KeyUsage, leaf.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	leaf.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 1)}

	caDER, err := x509.CreateCertificate(nil, ca, ca, caKey.Public(), caKey)
	if err != nil {
		return authority{}, err
	}
	leafDER, err := x509.CreateCertificate(nil, leaf, ca, leafKey.Public(), caKey)
	return authority{
		encoded: base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: caDER})),
		leaf:    tls.Certificate{Certificate: [][]byte{leafDER}, PrivateKey: leafKey},
	}, err
}
