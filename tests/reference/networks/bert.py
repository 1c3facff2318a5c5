import torch
from transformers import BertConfig, BertForQuestionAnswering

from .base import Reference


class Bert(Reference):
    inputs = ("input_ids", "attention_mask", "token_type_ids")

    def __init__(self, folder):
        super().__init__(folder)
        self.model = self.load(BertForQuestionAnswering(BertConfig.from_pretrained(folder)))

    def forward(self, input_ids, attention_mask, token_type_ids):
        answer = self.model(input_ids, attention_mask, token_type_ids)
        return torch.stack([answer.start_logits, answer.end_logits], dim=-1)
