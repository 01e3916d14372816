package web

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	readTimeout    = 15 * time.Second
	writeTimeout   = 60 * time.Second
	idleTimeout    = 15 * time.Second
	shutdownGrace  = 5 * time.Second
	maxHeaderBytes = 8 << 10
	maxConnections = 16384
)

// Serve answers on a listener until ctx ends, and then gives requests in
// progress a few seconds to finish. errorLog gets failed TLS handshakes and the like.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, errorLog *log.Logger) error {
	server := &http.Server{
		Handler:        handler,
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ConnState:      limitConnections(maxConnections),
		ErrorLog:       errorLog,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// limitConnections closes connections beyond a limit. A limiting listener
// would wrap each connection, and so hide it from sendfile.
func limitConnections(limit int64) func(net.Conn, http.ConnState) {
	var open atomic.Int64
	return func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			if open.Add(1) > limit {
				conn.Close()
			}
		case http.StateClosed, http.StateHijacked:
			open.Add(-1)
		}
	}
}

// TLS returns the settings for a certificate, and the last link of its chain
// as PEM, which is what installers are told to trust.
func TLS(cert tls.Certificate) (config *tls.Config, ca []byte) {
	// iPXE 1.21.1 and older, which distributions still ship, knows only RSA key
	// exchange. Go takes these suites only when a client offers nothing better.
	suites := []uint16{tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA}
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	last := cert.Certificate[len(cert.Certificate)-1]
	return &tls.Config{Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS12, CipherSuites: suites},
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: last})
}
