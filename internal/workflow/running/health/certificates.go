package health

import (
	"crypto/x509"
	"encoding/pem"
	"maps"
	"slices"
	"strings"
	"time"
)

// judgeCertificates reads the first certificate of each file. Any others are its chain, or a second authority.
func (r *Report) judgeCertificates(seen *observations) {
	for _, section := range slices.Sorted(maps.Keys(seen.sections)) {
		path, isCertificate := strings.CutPrefix(section, "certificate ")
		block, _ := pem.Decode([]byte(seen.sections[section]))
		if !isCertificate || block == nil {
			continue
		}
		cert, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			r.add(Certificate, "%s cannot be read: %v", path, err)
		} else if r.Expiry.IsZero() || cert.NotAfter.Before(r.Expiry) {
			r.Expiry = cert.NotAfter
			r.Certificate = path
		}
	}
	if !r.Expiry.IsZero() && r.Expiry.Before(seen.now) {
		r.add(Certificate, "%s expired on %s", r.Certificate, r.Expiry.Format(time.DateOnly))
	}
}
