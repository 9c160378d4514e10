from support.peers.acp import peer

PEER = peer("gemini", meters=True)
