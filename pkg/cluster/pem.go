package cluster

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
)

func verifyClient(chain, ca string) error {
	block, _ := pem.Decode([]byte(chain))
	leaf, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return err
	}
	options := x509.VerifyOptions{
		Roots:         x509.NewCertPool(),
		Intermediates: x509.NewCertPool(),
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	options.Roots.AppendCertsFromPEM([]byte(ca))
	options.Intermediates.AppendCertsFromPEM([]byte(chain))
	_, err = leaf.Verify(options)
	return err
}

// certificatesIn writes the certificates of a PEM file again, in one spelling.
func certificatesIn(data []byte) (string, error) {
	var clean bytes.Buffer
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			return "", fmt.Errorf("this holds a %s, which would be readable on every node; "+
				"give only certificates", strings.ToLower(block.Type))
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return "", fmt.Errorf("a certificate is damaged (%w); export it again", err)
		}
		clean.Write(pem.EncodeToMemory(block))
	}
	if clean.Len() == 0 {
		return "", errors.New("this holds no PEM certificate; convert a DER file with: openssl x509 -inform der")
	}
	return clean.String(), nil
}

func keyIn(data []byte) (string, error) {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasPrefix(block.Type, "ENCRYPTED") || len(block.Headers) > 0 {
			return "", errors.New("the key is encrypted, and a node has nobody to ask for the passphrase; " +
				"decrypt it with: openssl pkey")
		}
		if strings.HasSuffix(block.Type, "PRIVATE KEY") {
			return string(pem.EncodeToMemory(block)), nil
		}
	}
	return "", errors.New("this holds no PEM private key; name the key of etcd.external.cert")
}
